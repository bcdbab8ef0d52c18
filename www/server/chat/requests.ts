import { zValidator } from '@hono/zod-validator';
import { safeValidateUIMessages } from 'ai';
import type { ValidationTargets } from 'hono';
import { z } from 'zod';
import { answeredCalls } from './calls.ts';
import type { Row } from './store.ts';

const id = z.string().min(1);

export const row = z
  .looseObject({ id, role: z.enum(['system', 'user', 'assistant']), parts: z.array(z.unknown()) })
  .refine(async (message) => (await safeValidateUIMessages({ messages: [message] })).success, {
    error: 'Expected a UIMessage, but its parts have the wrong shape',
  })
  .transform((message) => message as unknown as Row);

const callsForReply = (last?: Row): boolean =>
  last?.role === 'user' || (last?.role === 'assistant' && answeredCalls(last) > 0);

export const turnBody = z.object({
  id,
  messages: z.array(row).refine((rows) => callsForReply(rows.at(-1)), {
    error: 'Expected a prompt at the end, or a reply with an answered tool call',
    // The parts of a row that has failed its own check cannot be looked into.
    when: ({ issues }) => issues.length === 0,
  }),
  messageId: id.optional(),
  trigger: z.enum(['submit-message', 'regenerate-message']).default('submit-message'),
  turnId: id.optional(),
  /** Not in the contract. It lets one server show every value of `savedBy`. */
  store: z.boolean().default(true),
});

export const stopBody = z.object({ messageId: id.optional(), turnId: id.optional() });

export const pageQuery = z.object({
  limit: z.coerce.number().int().positive().default(100),
  before: id.optional(),
});

/** Checks one part of a request, and answers 400 with what is wrong. */
export function valid<Target extends keyof ValidationTargets, Schema extends z.ZodType>(
  target: Target,
  schema: Schema,
) {
  return zValidator(target, schema, (result, c) => {
    if (!result.success) return c.json({ error: z.prettifyError(result.error) }, 400);
  });
}
