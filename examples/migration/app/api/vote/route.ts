import { z } from 'zod';
import { refuse } from '../../../lib/errors';
import { findRow } from '../../../server/database';

const Vote = z.object({ messageId: z.uuid() });

/** Checks a vote as a foreign key would, and keeps nothing. */
export async function POST(request: Request) {
  const vote = Vote.safeParse(await request.json().catch(() => null));
  if (!vote.success) return refuse('malformed');
  return findRow(vote.data.messageId) ? new Response(null, { status: 204 }) : refuse('missing');
}
