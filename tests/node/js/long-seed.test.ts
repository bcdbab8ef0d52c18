// Thousands of messages go in and come out in parts, and nobody sees that. The server is a double,
// and IndexedDB is fake-indexeddb.

import { expect, onTestFinished, test, vi } from 'vitest';
import { FileData } from '../../../js/core/file-data.ts';
import { chatError, historyOf, loaded, openHttp, row, textOf, texts } from './support/client.ts';

const PATIENT = { settings: { journalTimeoutMs: 60_000 } };
const SLOW = { timeout: 20_000 };

async function started(options = {}) {
  const opened = openHttp(options, PATIENT);
  await loaded(opened.chat);
  return opened;
}

function kept(chat, count) {
  const isKept = ({ save }) => save.state === 'confirmed' && save.onDevice;
  return expect.poll(() => chat.getSnapshot().messages.filter(isKept).length, SLOW).toBe(count);
}

/** Gives the most messages that one piece of JSON has had, on its way in or out. */
function watchCrossings() {
  const spies = ['detach', 'parse'].map((method) => vi.spyOn(FileData.prototype, method));
  onTestFinished(() => void vi.restoreAllMocks());
  const count = ([json]) => json.match(/"Line \d+"/g)?.length ?? 0;
  return () => spies.map(({ mock }) => Math.max(...mock.calls.map(count)));
}

/** The lengths of the list, as a listener has seen them. */
function watchLengths(chat) {
  const lengths = new Set();
  chat.subscribe(() => lengths.add(chat.getSnapshot().messages.length));
  return lengths;
}

test('a long seed shows at once and throughout, and crosses in parts', SLOW, async () => {
  const { client } = await started();
  const [messages, most] = [historyOf(4_500), watchCrossings()];
  const chat = client.thread('long', { messages });
  expect(texts(chat)).toEqual(messages.map(textOf));
  const lengths = watchLengths(chat);
  await new Promise((resolve) => chat.subscribe(() => chat.getSnapshot().loading || resolve()));

  expect(most()).toEqual([500, 2_000]);
  await kept(chat, messages.length);
  expect(texts(chat)).toEqual(messages.map(textOf));
  expect([...lengths]).toEqual([messages.length]);
});

test('a listener sees the end of a reopened thread, and then all of it', SLOW, async () => {
  const first = await started();
  const messages = historyOf(4_500);
  await kept(first.client.thread('long', { messages }), messages.length);
  first.client.dispose();

  const { client } = await started();
  const [chat, most] = [client.thread('long'), watchCrossings()];
  const lengths = watchLengths(chat);
  await expect.poll(() => lengths.has(messages.length), SLOW).toBe(true);
  expect([...lengths].filter(Boolean)).toEqual([30, messages.length]);
  expect(most()[1]).toBe(2_000);
  expect(texts(chat)).toEqual(messages.map(textOf));
});

test('a snapshot that is asked for between two parts has every message', SLOW, async () => {
  const { client } = await started();
  const [chat, messages] = [client.thread('long'), historyOf(4_500)];
  const parse = FileData.prototype.parse;
  const { promise: asked, resolve } = Promise.withResolvers();
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(FileData.prototype, 'parse').mockImplementation(function (json) {
    if (json.includes('"Line 1999"')) queueMicrotask(() => resolve(texts(chat)));
    return parse.call(this, json);
  });
  client.importThread('long', messages);
  expect(await asked).toEqual(messages.map(textOf));
});

test.for(['before', 'after'])('a prompt follows a seed given %s the start', SLOW, async (when) => {
  const { client, server } = when === 'before' ? openHttp({}, PATIENT) : await started();
  const messages = historyOf(1_200);
  const chat = client.thread('long', { messages });
  const sent = chat.sendMessage('Hi');
  expect(texts(chat)).toEqual([...messages.map(textOf), 'Hi']);
  await sent;
  expect(server.got('start')[0].body.messages.map(textOf)).toEqual([...messages.map(textOf), 'Hi']);
});

test('the first read of the store waits for it', SLOW, async () => {
  const { client, server } = await started({ savedBy: 'server' });
  const messages = historyOf(3_000);
  server.answers.load = () => Response.json({ messages: messages.slice(-10), hasOlder: true });
  const chat = client.thread('long', { messages });
  await kept(chat, messages.length);
});

test('rows that come newest first are turned round as one list', SLOW, async () => {
  const { client } = await started();
  const messages = historyOf(1_200).map((message, n) => ({ ...message, createdAt: n }));
  const chat = client.thread('long', { messages: messages.toReversed() });
  await kept(chat, messages.length);
  expect(texts(chat)).toEqual(messages.map(textOf));
});

const circular = row('circular', 'user', 'Hi');
circular.metadata = circular;

test.for([
  ['is no message', { id: 'odd' }, 'Row 700 of the history'],
  ['JSON cannot express', circular, 'circular'],
])('a row that %s is named, and none is taken', SLOW, async ([, bad, words]) => {
  const { client } = await started();
  const chat = client.thread('long', { messages: historyOf(1_200).with(700, bad) });
  await loaded(chat);
  expect(chat.getSnapshot().error).toEqual(chatError('invalid-argument', words));
  expect(texts(chat)).toEqual([]);
});

test('a seed that comes after a command is taken at once', SLOW, async () => {
  const { client, server } = await started({ savedBy: 'server' });
  const messages = historyOf(3_000);
  server.answers.load = () => Response.json({ messages: messages.slice(-10), hasOlder: true });
  client.thread('long').refetch();
  await kept(client.thread('long', { messages }), messages.length);
});

test('a temporary thread shows its seed throughout', SLOW, async () => {
  const { client } = openHttp({}, PATIENT);
  const chat = client.thread('long', { messages: historyOf(1_200), temporary: true });
  const lengths = watchLengths(chat);
  await expect.poll(() => chat.getSnapshot().messages[0]?.save.code).toBe('temporary');
  expect([...lengths]).toEqual([1_200]);
});

test('the page is not safe to leave meanwhile, and disposing keeps all of it', SLOW, async () => {
  const first = await started();
  first.client.thread('long', { messages: historyOf(1_200) });
  expect(first.client.isSafeToLeave()).toBe(false);
  first.client.dispose();
  await kept((await started()).client.thread('long'), 1_200);
});

test('a thread that is released meanwhile keeps all of it', SLOW, async () => {
  const { client } = await started();
  const messages = historyOf(1_200);
  const chat = client.thread('long', { messages });
  client.release('long');
  await expect.poll(() => texts(chat), SLOW).toEqual([]);
  await kept(client.thread('long'), messages.length);
});
