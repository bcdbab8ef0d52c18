// Reading a chat's rows, and telling which of them make one message.

import { ChatError } from '../../core/errors.js';
import type { Session, StoredMessage } from './api.js';

/** A prompt's row, or the rows of a reply with the answers that it went on after. */
export type Group = [StoredMessage, ...StoredMessage[]];

/** Nextcloud 34 and later refuse a larger `limit`. */
const LARGEST_PAGE = 500;
const SMALL_PAGE = 20;
/** The server pages by offset, which a deletion shifts past a row. So pages share this many. */
const OVERLAP = 20;

/** The newest rows, oldest first: as many as `isEnough` asks for, or all. */
export async function readRows(
  session: Session,
  isEnough: (rows: StoredMessage[]) => boolean,
  firstLimit = SMALL_PAGE,
): Promise<StoredMessage[]> {
  let rows: StoredMessage[] = [];
  let limit = Math.min(firstLimit, LARGEST_PAGE);
  for (let cursor = 0; ; limit = LARGEST_PAGE) {
    const page = await session.messages(limit, cursor);
    // A page that begins with a system row comes without it, so a full one may be one short.
    const isFull = page.length >= limit - 1;
    if (cursor === 0) rows = page;
    else rows = [...olderRows(page, rows, isFull), ...rows];
    if (!isFull || isEnough(rows)) return rows;
    cursor = Math.max(0, cursor + limit - OVERLAP);
  }
}

function olderRows(page: StoredMessage[], known: StoredMessage[], isFull: boolean) {
  const oldest = known[0]?.id ?? 0;
  const older = page.filter(({ id }) => id < oldest);
  const mayLeaveHole = older.length === page.length;
  if (mayLeaveHole || (isFull && older.length === 0)) {
    throw new ChatError('transient', 'The chat changed too much while it was being read.');
  }
  return older;
}

/** The newest rows, back to the last prompt at least. */
export function readLastTurn(session: Session): Promise<StoredMessage[]> {
  return readRows(session, (rows) => rows.some(isPrompt));
}

/** An empty row from the user is how Nextcloud notes an answer to the agent. */
export function isAnswer({ role, content, attachments }: StoredMessage): boolean {
  return role === 'human' && content === '' && !attachments?.length;
}

export function isPrompt(row: StoredMessage): boolean {
  return row.role === 'human' && !isAnswer(row);
}

export function isReply({ role }: StoredMessage): boolean {
  return role === 'assistant';
}

export function lastOf(rows: StoredMessage[], fits: (row: StoredMessage) => boolean) {
  return rows.filter(fits).at(-1);
}

/** An answer with no reply before it belongs to no message. */
export function groupRows(rows: StoredMessage[]): Group[] {
  const groups: Group[] = [];
  let isAnswered = false;
  for (const row of rows) {
    const reply = groups.slice(-1).find(([first]) => isReply(first));
    if (isAnswer(row)) reply?.push(row);
    else if (reply && isAnswered && isReply(row)) reply.push(row);
    else groups.push([row]);
    isAnswered = isAnswer(row);
  }
  return groups;
}
