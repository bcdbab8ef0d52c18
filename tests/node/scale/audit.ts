// The promise, held against three witnesses: what the model said, what each client's connection
// delivered, and what PostgreSQL holds.

import assert from 'node:assert/strict';
import { outcomeOf, textOf } from '../../../www/server/chat/rows.ts';

/** Splits a thread into `{ prompt, replies }`. */
function exchangesOf(messages) {
  const exchanges = [];
  for (const message of messages) {
    if (message.role === 'user') exchanges.push({ prompt: message, replies: [] });
    else exchanges.at(-1).replies.push(message);
  }
  return exchanges;
}

/** Checks a user's whole thread, and says how its last reply ended. */
export function audit(user, rows, model) {
  const shown = exchangesOf(user.chat.getSnapshot().messages);
  const stored = exchangesOf(rows);
  const sent = user.turns.map(({ prompt }) => prompt);
  const promptsOf = (exchanges) => exchanges.map(({ prompt }) => textOf(prompt));
  assert.deepEqual(promptsOf(shown), sent, `${user.name} is not shown each prompt once`);
  assert.deepEqual(promptsOf(stored), sent, `${user.name} does not have each prompt stored once`);

  return user.turns
    .map((turn, index) => {
      const calls = model.calls.filter(({ prompt }) => prompt === turn.prompt);
      const seen = { ...turn, calls, shown: shown[index], stored: stored[index] };
      return auditTurn(seen, user.savedBy);
    })
    .at(-1);
}

function auditTurn(seen, savedBy) {
  const { prompt, received, error, calls, shown, stored } = seen;
  const check = (holds, breach) =>
    holds || assert.fail(`${prompt} (savedBy ${savedBy}): ${breach}\n${JSON.stringify(seen)}`);
  check(shown.prompt.save.state === 'confirmed', 'the prompt is not confirmed');
  check(calls.length <= 1, 'the model was called twice');
  check(shown.replies.length <= 1, 'the reply is shown twice');
  check(stored.replies.length <= 1, 'the reply is stored twice');
  const [[call], [reply], [row]] = [calls, shown.replies, stored.replies];

  if (!reply) {
    check(!received && !row, 'the reply is not shown');
    check(error?.code === 'interrupted', 'nothing says that the reply broke off');
    return 'interrupted before any text';
  }
  const text = textOf(reply);
  const isConfirmed = reply.save.state === 'confirmed';
  check(text.startsWith(received), 'text that the client received is not shown');
  check(call.said.startsWith(text), 'the model did not say what is shown');
  if (isConfirmed) check(row && textOf(row) === text, 'it is confirmed, but not in the store');
  if (row) check(outcomeOf(row) === reply.outcome, 'the row and the screen differ on the outcome');

  if (reply.outcome === 'complete') {
    check(call.isWhole && text === call.said, 'half a reply looks whole');
    check(isConfirmed, 'a whole reply is not confirmed');
    return 'whole';
  }
  check(reply.outcome === 'interrupted', 'it is neither whole nor interrupted');
  check(!row || text.startsWith(textOf(row)), 'the store has other text than is shown');
  check(isConfirmed || savedBy === 'server', 'the runtime did not save what the server lacks');
  check(isConfirmed || reply.save.onDevice, 'the text is kept nowhere');
  return `interrupted and ${reply.save.state}`;
}
