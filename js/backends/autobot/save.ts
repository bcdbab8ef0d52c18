// Writing one reply through a route that can only save the whole chat.

import type { BackendRequest } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import type { Chat } from './api.js';
import { arrange, refuse } from './arrange.js';
import { Entry, type Fields, textsOf, withoutWhitespace } from './content.js';
import { groupRows, isInterruptedRepair, isPrompt, toMessage, toRepairRow } from './rows.js';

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
  const [prompt, next] = [groups[place], groups[place + 1]];
  if (!prompt || !isPrompt(prompt)) refuse('its prompt is not in the chat');

  const turn = next && !isPrompt(next) ? next : undefined;
  const row = toRepairRow(message, prompt, turn?.entries ?? []);
  const half = turn?.entries.find(
    (entry) => entry.fields.id === row.id && isInterruptedRepair(entry),
  );
  const others = stored.filter((each) => each !== half?.fields);
  if (turn) {
    const theirs = withoutWhitespace(textsOf(toMessage(turn).parts));
    const ours = withoutWhitespace(textsOf(message.parts));
    if (theirs && theirs === ours) return { id: turn.id };
    const isAnswered = turn.id !== row.id || others.some(({ id }) => id === row.id);
    if (isAnswered || (half && !ours.startsWith(theirs)))
      refuse('the prompt before it has another reply');
  }
  await chat.save(arrange(others.toSpliced(others.indexOf(prompt.entries[0].fields) + 1, 0, row)));
  checkKept(others, await chat.allRows());
  return { id: row.id };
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
