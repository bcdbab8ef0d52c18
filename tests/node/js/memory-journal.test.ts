// The journal in Node, where there is no IndexedDB. The server is a double.

import { beforeEach, expect, test, vi } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { memoryBackend } from '../../../js/tools/testing/index.ts';
import { loaded, open, openHttp, saved, states, textOf, texts } from './support/client.ts';
import { fakeServer } from './support/server.ts';

beforeEach(() => void vi.stubGlobal('indexedDB', undefined));

test('the device is the store, and confirms with no error', async () => {
  const { client, chat, events } = openHttp();

  await chat.sendMessage('Hi');

  await saved(chat);
  expect(chat.getSnapshot().messages.map(({ save }) => save.onDevice)).toEqual([true, true]);
  expect([events, chat.getSnapshot().error]).toEqual([[], undefined]);
  expect(client.isSafeToLeave()).toBe(true);
  expect(await client.listUnsaved()).toHaveLength(2);
});

test('a second client of the account sees nothing of the first, and outlives its logout', async () => {
  const first = openHttp({}, { account: 'ann' });
  await first.chat.sendMessage('Hi');
  await saved(first.chat);

  const second = openHttp({}, { account: 'ann' });
  await loaded(second.chat);
  expect([texts(second.chat), second.client.threads.getSnapshot().threads]).toEqual([[], []]);

  await first.client.logout();
  await second.chat.sendMessage('Again');
  await saved(second.chat);
  expect(second.events).toEqual([]);
});

test('a disposed client still reports at logout what its journal holds, once', async () => {
  const backend = memoryBackend({ replies: ['One two three', 'Discarded'] });
  const { client, chat } = open(backend, { settings: { maxAttempts: 1 } });
  backend.hold(1);
  chat.sendMessage('Hi');
  await expect.poll(() => texts(chat)).toEqual(['Hi', 'One ']);
  await expect.poll(() => states(chat)).toEqual(['confirmed', 'pending']);
  backend.fail('save');
  backend.release();
  await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
  await chat.sendMessage('Never mind');
  await chat.discard(chat.getSnapshot().messages[2].id);
  client.dispose();

  const { unsaved, error } = await client.logout();

  expect([unsaved.map(({ message }) => textOf(message)), error]).toEqual([
    ['One two three'],
    undefined,
  ]);
  expect(await client.logout()).toEqual({ unsaved: [] });
});

test('it needs no timer, so fake ones do not hold it up', async ({ onTestFinished }) => {
  const { client, chat } = open(memoryBackend({ replies: ['Hello'] }));
  await client.ready;
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());

  await chat.sendMessage('Hi');

  expect(chat.getSnapshot().messages[0].save.onDevice).toBe(true);
  expect(texts(chat)).toEqual(['Hi', 'Hello']);
});

test('a long thread is trimmed, and stays whole on screen', async () => {
  const { fetch } = fakeServer();
  const backend = httpBackend({ fetch, savedBy: 'client' });
  const { chat } = open(backend, { settings: { deviceBudgetBytes: 1 } });

  for (const prompt of ['One', 'Two', 'Three']) await chat.sendMessage(prompt);

  await saved(chat, 6);
  await expect.poll(() => chat.getSnapshot().messages[0].save.onDevice).toBe(false);
});
