import { z } from 'zod';
import { MethodError } from './store.ts';

export type Method = (params: unknown, name: string) => unknown;

/** Checks parameters as the core does: their names against the schema, and then their values. */
export function checked<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (params: z.infer<z.ZodObject<Shape>>) => unknown,
  /** Parameters that this version of the core does not have. */
  lacking: string[] = [],
): Method {
  return (params, name) => {
    const isKnown = (key: string) => Object.hasOwn(shape, key) && !lacking.includes(key);
    const unknown = Object.keys(params ?? {}).find((key) => !isKnown(key));
    if (unknown) {
      const controller = name.replace(/^openhuman\.(plan_review|[a-z]+)_/, '$1.');
      throw new MethodError(`unknown param '${unknown}' for ${controller}`);
    }
    const parsed = z.object(shape).safeParse(params);
    if (!parsed.success) throw new MethodError(`invalid params: ${z.prettifyError(parsed.error)}`);
    return run(parsed.data);
  };
}
