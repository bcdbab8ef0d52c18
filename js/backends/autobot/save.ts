// Adding one row through a route that can only save the whole chat, and that merges it lossily.
//
// The server drops the shorter replies that a save leaves out. It then keeps only the longest of
// each run of "streaming" rows, moves those behind the others, and sorts by timestamp.

import type { BackendRequest } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import type { Chat } from './api.js';
import { Entry, type Fields, stringIn, textsOf } from './content.js';
import { groupRows, isPrompt, replyIdFor, toMessage, toRepairRow } from './rows.js';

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

export async function saveReply(
  chat: Chat,
  { message, after }: BackendRequest<'saveMessage'>,
): Promise<{ id: string }> {
  if (message.role !== 'assistant') refuse('it stores prompts only as it answers them');
  const stored = await chat.allRows();
  // A chat that the server cannot read looks the same, and a save would overwrite it.
  if (stored.length === 0) {
    throw new ChatError('gone', 'This chat has been deleted, or AutoBot cannot read it.');
  }
  const groups = groupRows(stored);
  const place = groups.findIndex(({ id }) => id === after);
  const [prompt, turn] = [groups[place], groups[place + 1]];
  if (!prompt || !isPrompt(prompt)) refuse('its prompt is not in the chat');

  const id = replyIdFor(prompt.id);
  const promptRow = prompt.entries[0].fields;
  const row = toRepairRow(message, id, promptRow.timestamp);
  if (turn && !isPrompt(turn)) {
    const text = textsOf(toMessage(turn).parts).join('\n\n');
    if (text && text === row.text) return { id: turn.id };
    const isAnswered = turn.id !== id || stored.some((each) => each.id === id);
    if (isAnswered) refuse('the prompt before it has another reply');
  }
  await chat.save(arrange(stored.toSpliced(stored.indexOf(promptRow) + 1, 0, row)));
  checkKept(stored, await chat.allRows());
  return { id };
}

function refuse(reason: string): never {
  throw new ChatError('permanent', `This message cannot be saved to AutoBot: ${reason}.`);
}

/** Orders rows so that the merge gives them all back. Throws if no order does. */
function arrange(rows: Fields[]): Fields[] {
  if (rows.length > MOST_ROWS) refuse('the chat is full, and would lose its oldest row');
  if (rows.some(({ timestamp }) => typeof timestamp !== 'string')) {
    refuse('a row has no timestamp for the server to sort by');
  }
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

/** The error's `body` holds the lost rows, since no other copy of them may be left. */
function checkKept(before: Fields[], after: Fields[]): void {
  const keyOf = (row: Fields): string => JSON.stringify([row.id, new Entry(row).text]);
  const kept = new Set(after.map(keyOf));
  const lost = before.filter((row) => !kept.has(keyOf(row)));
  if (lost.length === 0) return;
  const problem = `AutoBot lost ${lost.length} of the chat's ${before.length} rows during a save.`;
  throw new ChatError('permanent', problem, { body: JSON.stringify(lost) });
}

function isStreaming(row: Fields): boolean {
  return STREAMING_TYPES.includes(new Entry(row).type);
}

function isInOneRun(previous: Fields | undefined, row: Fields): boolean {
  // The server does not mind time zones or their changes.
  const timeOf = ({ timestamp }: Fields): number =>
    Date.parse(`${stringIn(timestamp).slice(0, 19).replace(' ', 'T')}Z`);
  return previous !== undefined && !(Math.abs(timeOf(row) - timeOf(previous)) > 121_000);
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
