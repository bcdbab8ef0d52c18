import { zValidator } from '@hono/zod-validator';
import { safeValidateUIMessages } from 'ai';
import type { ValidationTargets } from 'hono';
import { z } from 'zod';
import { answeredCalls, type Row } from './rows.ts';

export const MAX_BODY_BYTES = 32 * 2 ** 20;
const MAX_PAGE_ROWS = 1000;
/** Two ids must fit in one entry of a PostgreSQL index. */
const MAX_ID_LENGTH = 400;
/** The runtime's default. One row that is deeper would make its whole thread unreadable. */
const MAX_DEPTH = 128;

const id = z
  .string()
  .min(1)
  .max(MAX_ID_LENGTH)
  .refine((text) => text.isWellFormed() && !text.includes('\0'), {
    error: 'Expected an id without NUL or half a surrogate pair',
  });

const nestsWithin = (depth: number, value: unknown): boolean =>
  typeof value !== 'object' ||
  value === null ||
  (depth > 0 && Object.values(value).every((inner) => nestsWithin(depth - 1, inner)));

const shallow = z.unknown().refine((value) => nestsWithin(MAX_DEPTH, value), {
  error: `Expected no more than ${MAX_DEPTH} levels of nesting`,
  abort: true,
});

export const row = z
  .object({ id, role: z.enum(['system', 'user', 'assistant']), parts: z.array(shallow) })
  .catchall(shallow)
  .refine(async (message) => (await safeValidateUIMessages({ messages: [message] })).success, {
    error: 'Expected a UIMessage, but its parts have the wrong shape',
  })
  .transform((message) => message as unknown as Row);

function callsForReply({ messages, messageId }: { messages: Row[]; messageId?: string }): boolean {
  const last = messages.at(-1);
  if (last?.role !== 'assistant') return last?.role === 'user';
  return last.id === messageId || answeredCalls(last) > 0;
}

export const turnBody = z
  .object({
    id,
    messages: z.array(row),
    messageId: id.optional(),
    trigger: z.enum(['submit-message', 'regenerate-message']).default('submit-message'),
    turnId: id.optional(),
    /** Not in the contract. It lets one server stand in for every value of `savedBy`. */
    store: z.boolean().default(true),
  })
  .refine(callsForReply, {
    error:
      'Expected a prompt at the end, or a reply that `messageId` names or has an answered call',
    // The parts of a row that has failed its own check cannot be looked into.
    when: ({ issues }) => issues.length === 0,
  });

export const stopBody = z.object({ messageId: id.optional(), turnId: id.optional() });

export const threadPath = z.object({ thread: id });
export const rowPath = z.object({ thread: id, id });

export const pageQuery = z.object({
  limit: z.coerce
    .number()
    .int()
    .positive()
    .default(100)
    .transform((limit) => Math.min(limit, MAX_PAGE_ROWS)),
  before: id.optional(),
});

export const saveQuery = z.object({ after: id.or(z.literal('')).optional() });

/** Checks one part of a request, and answers 400 with what is wrong. */
export function valid<Target extends keyof ValidationTargets, Schema extends z.ZodType>(
  target: Target,
  schema: Schema,
) {
  return zValidator(target, schema, (result, c) => {
    if (result.success) return;
    const issues = result.error.issues.slice(0, 10);
    return c.json({ error: z.prettifyError({ issues }) }, 400);
  });
}
