// A backfill completes half a reply only where that loses nothing and doubles nothing.

import { expect, test, vi } from 'vitest';
import { memoryBackend } from '../../../js/tools/testing/index.ts';
import { open, row, saved, textOf, texts } from './support/client.ts';

async function backfill(reply, { outcome = 'interrupted', facts } = {}) {
  const half = { ...row('r1', 'assistant', 'One two'), metadata: { replykeep: { outcome } } };
  half.parts = [{ type: 'data-before', data: 1 }, ...half.parts, { type: 'data-after', data: 2 }];
  const t1 = [row('p1', 'user', 'Count'), half, row('p2', 'user', 'Thanks')];
  const backend = memoryBackend({ threads: { t1 } });
  const { chat } = open({ ...backend, facts: { ...backend.facts, ...facts } });
  const report = await chat.backfill([{ prompt: 'Count', reply }]);
  return { report, chat, rows: backend.rows('t1') };
}

test.for([true, false])('a longer text takes its row (savesInPlace: %s)', async (savesInPlace) => {
  const { report, chat, rows } = await backfill('One\ntwo three', { facts: { savesInPlace } });

  expect(report.placed).toEqual([0]);
  expect(texts(chat)).toEqual(['Count', 'One\ntwo three', 'Thanks']);
  expect(rows.map(textOf)).toEqual(texts(chat));
  expect(chat.getSnapshot().messages[1].outcome).toBe('complete');
  expect(rows[1].parts.map(({ type }) => type)).toEqual(['data-before', 'text', 'data-after']);
  expect(rows[1].metadata).toBeUndefined();
});

test.for([
  ['the text is another', 'Zero one two three'],
  ['the text is no longer', 'One two'],
  ['the user stopped it', 'One two three', { outcome: 'stopped' }],
  ['it is whole', 'One two three', { outcome: 'complete' }],
  ['a save would add a second row', 'One two three', { facts: { idempotentSaves: false } }],
])('it is left alone if %s', async ([, reply, options]) => {
  const { report, rows } = await backfill(reply, options);

  expect(report.present).toEqual([0]);
  expect(rows.map(textOf)).toEqual(['Count', 'One two', 'Thanks']);
});

test('a silent stream gives way, so that it cannot add the same words again', async () => {
  const backend = memoryBackend();
  const cancel = vi.fn();
  const stream = new ReadableStream({
    start: (output) => output.enqueue({ type: 'text-delta', delta: 'One two' }),
    cancel,
  });
  const { chat } = open(
    { ...backend, resumeTurn: undefined, startTurn: async () => ({ stream }) },
    { settings: { silenceMs: 20, longestTurnMs: 50 } },
  );
  chat.sendMessage({ text: 'Count' });
  await saved(chat);
  expect(chat.getSnapshot().messages[1].outcome).toBe('interrupted');
  expect(cancel).not.toHaveBeenCalled();

  const report = await chat.backfill([{ prompt: 'Count', reply: 'One two three' }]);

  expect(report.placed).toEqual([0]);
  await expect.poll(() => cancel).toHaveBeenCalled();
  expect(texts(chat)).toEqual(['Count', 'One two three']);
  expect(backend.rows('t1').map(textOf)).toEqual(texts(chat));
});
