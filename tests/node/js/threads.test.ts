// The list of threads, and threads that are seeded, exported and imported.

import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { chatError, loaded, openHttp, row, saved, texts } from './support/client.ts';
import { eventStream, opening } from './support/server.ts';

const listed = (client) => client.threads.getSnapshot().threads.map(({ id, title }) => [id, title]);
const contentOf = (chat) => chat.getSnapshot().messages.map(({ serverId, save, ...rest }) => rest);

test('threads are listed newest first, with their titles, after a reload too', async () => {
  const first = openHttp();
  for (const id of ['t1', 't2', 't3']) {
    const before = Date.now();
    await expect.poll(Date.now).toBeGreaterThan(before);
    await first.client.thread(id).sendMessage(`About ${id}`);
    await saved(first.client.thread(id));
  }
  await first.chat.setTitle('Mine');
  await first.client.deleteThread('t2');
  const expected = [
    ['t3', 'About t3'],
    ['t1', 'Mine'],
  ];
  await expect.poll(() => listed(first.client)).toEqual(expected);
  first.client.dispose();

  const { client } = openHttp();
  const listener = vi.fn();
  client.threads.subscribe(listener);
  expect(client.threads.getSnapshot().loading).toBe(true);
  await expect.poll(() => listed(client)).toEqual(expected);
  expect(listener).toHaveBeenCalled();
  expect(client.threads.getSnapshot()).toBe(client.threads.getSnapshot());

  await client.logout();
  expect(client.threads.getSnapshot()).toEqual({ threads: [], loading: false });
});

test('a seed shows with nothing started, once, and half a reply does not look whole', async () => {
  const { client, chat, server } = openHttp({ savedBy: 'both' });
  const half = { ...row('a', 'assistant', 'A'), metadata: { replykeep: { outcome: 'stopped' } } };
  server.rows().push(row('1', 'user', 'Q'), half);
  const messages = [row(1n, 'user', 'Q'), half];
  const seen = () => chat.getSnapshot().messages.map(({ id, outcome }) => `${id} ${outcome}`);

  client.thread('t1', { messages });
  client.thread('t1', { messages });
  expect(seen()).toEqual(['1 complete', 'a stopped']);
  await new Promise(setImmediate);
  expect([server.requests, await indexedDB.databases()]).toEqual([[], []]);

  const counts = new Set();
  chat.subscribe(() => counts.add(seen().length));
  await loaded(chat);
  expect([seen(), [...counts]]).toEqual([['1 complete', 'a stopped'], [2]]);
});

test('a seed that is not messages is an error in the snapshot', async () => {
  const { client, chat } = openHttp();
  client.thread('t1', { messages: [null] });
  await loaded(chat);
  expect(chat.getSnapshot().error).toEqual(chatError('invalid-argument', 'Row 0'));
});

test('an export through JSON loses nothing, and its selected line is stored', async () => {
  const from = openHttp();
  const files = [{ type: 'file', mediaType: 'text/plain', url: 'data:,Hi' }];
  await from.chat.sendMessage({ id: 'p', text: 'One', files, metadata: { from: 'web' } });
  await from.chat.regenerate();
  const call = { type: 'tool-input-available', toolCallId: 'c', toolName: 'x', input: {} };
  const end = { type: 'finish', finishReason: 'tool-calls' };
  from.server.once('start', () => eventStream([...opening('r', 'So'), call, end]));
  await from.chat.sendMessage({ text: 'Uno', messageId: 'p' });
  await from.chat.addToolOutput({ toolCallId: 'c', output: 'Noon' });
  await from.chat.setTitle('Mine');
  const data = JSON.parse(JSON.stringify(await from.client.exportThread('t1')));

  const to = openHttp({ savedBy: 'client' }, { account: 'other' });
  await to.client.importThread('t1', data);

  await saved(to.chat);
  expect(to.server.rows().map(({ id }) => id)).toEqual(['p', 'r']);
  expect([contentOf(to.chat), to.chat.getSnapshot().title]).toEqual([contentOf(from.chat), 'Mine']);
  for (const id of ['p', 'r2']) {
    await Promise.all([from, to].map(({ chat }) => chat.switchVersion(id, 0)));
    expect(contentOf(to.chat)).toEqual(contentOf(from.chat));
  }
});

// People keep these files, so this one must never be written anew.
test('an export of format 1 still imports', async () => {
  const { client, chat } = openHttp();

  await client.importThread(
    't1',
    JSON.parse(readFileSync(new URL('export-1.json', import.meta.url))),
  );

  expect([texts(chat), chat.getSnapshot().title]).toEqual([['Uno', 'So'], 'Mine']);
  const reply = chat.getSnapshot().messages[1];
  expect([reply.finishReason, reply.parts[1].output]).toEqual(['tool-calls', 'Noon']);
  await chat.switchVersion('p', 0);
  expect(chat.getSnapshot().messages).toMatchObject([
    { metadata: { from: 'web' }, parts: [{ url: 'data:,Hi' }, { text: 'One' }] },
    { parts: [{ text: 'Reply 2' }], version: { index: 1, count: 2 } },
  ]);
});

test.for([[undefined], ['text'], [{ messages: 1 }], [[{ id: 'a' }]]])(
  'importing %o is an error in the snapshot',
  async ([data]) => {
    const { client, chat } = openHttp();
    await client.importThread('t1', data);
    expect(chat.getSnapshot()).toMatchObject({ messages: [], error: { code: 'invalid-argument' } });
  },
);

test('a disposed client cannot export', async () => {
  const { client } = openHttp();
  client.dispose();
  await expect(client.exportThread('t1')).rejects.toEqual(
    chatError('invalid-argument', 'disposed'),
  );
});

test('a released thread leaves memory after its reply, and the same object opens it again', async () => {
  const onFinish = vi.fn();
  const { client, chat } = openHttp({ savedBy: 'both' });
  client.thread('t1', { onFinish });
  chat.sendMessage('One');
  client.release('t1');
  await expect.poll(() => onFinish.mock.calls.length).toBe(1);
  await expect.poll(() => chat.getSnapshot()).toMatchObject({ messages: [], loading: true });

  await chat.sendMessage('Two');
  await saved(chat, 4);
  expect(chat.getSnapshot().messages.map(({ role }) => role[0])).toEqual(['u', 'a', 'u', 'a']);
  expect(onFinish).toHaveBeenCalledTimes(2);
  expect(client.thread('t1')).toBe(chat);
});

test('opening a thread again calls off its release', async () => {
  const { client, chat } = openHttp();
  const sent = chat.sendMessage('One');
  client.release('t1');
  client.thread('t1');
  await sent;
  await saved(chat);
  await chat.setTitle('Still here');
  expect(chat.getSnapshot().messages).toHaveLength(2);
});
