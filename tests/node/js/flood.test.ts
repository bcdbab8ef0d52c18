// Deltas that come faster than any screen can show them.

import { expect, onTestFinished, test, vi } from 'vitest';
import { loaded, openHttp, texts } from './support/client.ts';
import { eventStream, opening } from './support/server.ts';

const FLOOD = 1_000;

/** The clock stands still, so that the whole flood falls in one period however slow the machine. */
async function flooded() {
  const { chat, server } = openHttp();
  await loaded(chat);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  const deltas = Array(FLOOD).fill({ type: 'text-delta', id: 'text', delta: '.' });
  server.once('start', () => eventStream([...opening('r', ''), ...deltas], { staysOpen: true }));
  const heard = [];
  const first = new Promise((resolve) => {
    chat.subscribe(() => {
      if (texts(chat)[1]) resolve(heard.push(texts(chat)[1].length));
    });
  });
  chat.sendMessage('Hi');
  await first;
  await new Promise(setImmediate);
  return { chat, clock, heard };
}

test('listeners hear of a flood a few times, and of its end though the stream stays open', async () => {
  const { clock, heard } = await flooded();
  expect(heard.length).toBeLessThanOrEqual(32);
  clock.mockRestore();
  await expect.poll(() => heard.at(-1)).toBe(FLOOD);
});

test('a snapshot that is asked for has the deltas that listeners have not heard of', async () => {
  const { chat, heard } = await flooded();
  expect(heard.at(-1)).toBeLessThan(FLOOD);
  expect(texts(chat)[1]).toHaveLength(FLOOD);
});
