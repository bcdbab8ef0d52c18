// `client.release` waits for whatever would be missed. The server is a double.

import { expect, onTestFinished, test, vi } from 'vitest';
import { loaded, openHttp, saved, states, texts } from './support/client.ts';
import { eventStream, opening } from './support/server.ts';

const released = (chat) =>
  expect.poll(() => chat.getSnapshot()).toMatchObject({ messages: [], loading: true });

test('it waits for the last subscriber', async () => {
  const { client, chat } = openHttp();
  const [first, second] = [chat.subscribe(() => {}), chat.subscribe(() => {})];
  client.release('t1');
  first();
  await chat.sendMessage('Hi');
  await saved(chat);

  second();
  await released(chat);
  await loaded(chat);
  expect(texts(chat)).toEqual(['Hi', 'Reply 1']);
});

test('it waits for a running reply, which comes back as it was stopped', async () => {
  const { client, chat, server } = openHttp();
  server.once('start', () => eventStream(opening('r', 'Half'), { staysOpen: true }));
  chat.sendMessage('Hi');
  client.release('t1');
  await expect.poll(() => chat.getSnapshot().messages[1]?.save.onDevice).toBe(true);

  await chat.stop();
  await released(chat);
  await loaded(chat);
  expect([texts(chat), chat.getSnapshot().messages[1].outcome]).toEqual([
    ['Hi', 'Half'],
    'stopped',
  ]);
});

test('a message that the store refused is still listed, and comes back unsaved', async () => {
  const { client, chat, server } = openHttp({ savedBy: 'client' });
  const { save } = server.answers;
  server.answers.save = (request) =>
    request.body.role === 'user' ? save(request) : new Response(null, { status: 400 });
  await chat.sendMessage('Hi');
  client.release('t1');
  await released(chat);

  expect((await client.listUnsaved()).map(({ message }) => message.id)).toEqual(['r1']);
  await loaded(chat);
  expect(states(chat)).toEqual(['confirmed', 'unsaved']);
});

test('it waits while the text is only in memory', async () => {
  const { client, chat } = openHttp();
  const put = vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(() => {
    throw new DOMException('The disk is full.', 'QuotaExceededError');
  });
  onTestFinished(() => put.mockRestore());
  await chat.sendMessage('Hi');
  await expect.poll(() => states(chat)).toEqual(['unsaved', 'unsaved']);
  client.release('t1');
  expect([texts(chat), client.isSafeToLeave()]).toEqual([['Hi', 'Reply 1'], false]);

  put.mockRestore();
  await chat.retry('r1');
  await released(chat);
  await loaded(chat);
  expect(texts(chat)).toEqual(['Hi', 'Reply 1']);
});

test('it waits for a prompt whose file is still being read', async () => {
  const { client, chat, server } = openHttp();
  await chat.sendMessage('Hi');
  await saved(chat);
  const bytes = Promise.withResolvers();
  const file = Object.assign(new File([], 'a.txt'), { arrayBuffer: () => bytes.promise });
  chat.sendMessage({ text: 'Look', files: [file] });
  client.release('t1');
  expect([texts(chat), client.isSafeToLeave()]).toEqual([['Hi', 'Reply 1'], false]);

  bytes.resolve(new ArrayBuffer(1));
  await released(chat);
  expect(server.got('start')).toHaveLength(2);
});

test('a file that is sent on a released thread makes it unsafe to leave', async () => {
  const { client, chat } = openHttp();
  await chat.sendMessage('Hi');
  client.release('t1');
  await released(chat);
  const file = Object.assign(new File([], 'a.txt'), { arrayBuffer: () => new Promise(() => {}) });
  chat.sendMessage({ files: [file] });
  expect(client.isSafeToLeave()).toBe(false);
});

test('releasing a thread again does not open it', async () => {
  const { client, chat } = openHttp();
  await chat.sendMessage('Hi');
  client.release('t1');
  await released(chat);
  const getAll = vi.spyOn(IDBObjectStore.prototype, 'getAll');
  onTestFinished(() => getAll.mockRestore());
  client.release('t1');
  await loaded(client.thread('t2'));
  expect(getAll.mock.calls.filter(([range]) => range.lower.includes('t1'))).toEqual([]);
});
