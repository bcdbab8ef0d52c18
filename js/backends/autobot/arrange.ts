// Posting a chat so that the server's lossy merge gives all of it back, in order.
//
// The server drops the shorter replies that a save leaves out. It then keeps only the longest of
// each run of "streaming" rows, moves those behind the others, and sorts by timestamp.

import { ChatError } from '../../core/errors.js';
import { Entry, type Fields, stringIn } from './content.js';

const STREAMING_TYPES = [
  'response',
  'llm_response',
  'llm_response_chunk',
  'terminal_command',
  'terminal_output',
  'command_approval_request',
  'terminal_interpretation',
];
const MOST_ROWS = 10_000;

export function refuse(reason: string): never {
  throw new ChatError('permanent', `This message cannot be saved to AutoBot: ${reason}.`);
}

/** Orders rows so that the merge gives them all back. Throws if no order does. */
export function arrange(inOrder: Fields[]): Fields[] {
  if (inOrder.length > MOST_ROWS) refuse('the chat is full, and would lose its oldest row');
  if (inOrder.some(({ timestamp }) => typeof timestamp !== 'string')) {
    refuse('a row has no timestamp for the server to sort by');
  }
  const rows = breakTies(inOrder);
  const streaming = rows.filter(isStreaming);
  const others = rows.filter((row) => !isStreaming(row));
  const expected = promptsOf([...others, ...streaming].sort(byTimestamp));
  if ([...promptsOf(rows)].some(([row, prompt]) => expected.get(row) !== prompt)) {
    refuse('sorting by timestamp would move a row to another turn');
  }
  // The order of posting does not outlast the sort, so the other rows can break up the runs.
  const arranged: Fields[] = [];
  for (const [index, row] of streaming.entries()) {
    if (isInOneRun(streaming[index - 1], row)) {
      arranged.push(others.shift() ?? refuse("the server's merge would delete other rows"));
    }
    arranged.push(row);
  }
  return [...arranged, ...others];
}

/**
 * Timestamps are whole seconds, and a streaming row loses a tie with any other row after it. So it
 * goes back a second, and takes along the rows that it would pass. Moving the other row forward
 * could put that after one which the server has yet to write.
 */
function breakTies(rows: Fields[]): Fields[] {
  let next: { was: string; is: string } | undefined;
  let nextOther: string | undefined;
  const moved = rows.toReversed().map((row) => {
    const was = stringIn(row.timestamp);
    let is = next && was <= next.was && was > next.is ? next.is : was;
    if (!isStreaming(row)) nextOther = is;
    else if (is === nextOther) is = secondBefore(is);
    next = { was, is };
    // A row with no id is known by its timestamp.
    return row.id && is !== was ? { ...row, timestamp: is } : row;
  });
  return moved.reverse();
}

function isStreaming(row: Fields): boolean {
  return STREAMING_TYPES.includes(new Entry(row).type);
}

function isInOneRun(previous: Fields | undefined, row: Fields): boolean {
  const gap = timeOf(stringIn(row.timestamp)) - timeOf(stringIn(previous?.timestamp));
  return previous !== undefined && !(Math.abs(gap) > 121_000);
}

/** The server does not mind time zones or their changes. */
function timeOf(timestamp: string): number {
  return Date.parse(`${timestamp.slice(0, 19).replace(' ', 'T')}Z`);
}

/** In the same format, since the server compares timestamps as text. */
function secondBefore(timestamp: string): string {
  const time = timeOf(timestamp);
  if (Number.isNaN(time)) return timestamp;
  const earlier = new Date(time - 1000).toISOString().slice(0, 19);
  return earlier.replace('T', timestamp.charAt(10)) + timestamp.slice(19);
}

function byTimestamp(a: Fields, b: Fields): number {
  const [first, second] = [stringIn(a.timestamp), stringIn(b.timestamp)];
  return Number(first > second) - Number(first < second);
}

/** For each row, the last prompt before it. */
function promptsOf(rows: Fields[]): Map<Fields, Fields | undefined> {
  const prompts = new Map<Fields, Fields | undefined>();
  let prompt: Fields | undefined;
  for (const row of rows) {
    prompts.set(row, prompt);
    if (new Entry(row).sender === 'user') prompt = row;
  }
  return prompts;
}
