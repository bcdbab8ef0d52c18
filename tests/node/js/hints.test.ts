// Each test loads the package afresh, as a hint is given once in a page's life.

import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { row, saved, states } from './support/client.ts';
import { eventStream, fakeServer, wholeReply } from './support/server.ts';

const settings = { backoffMinMs: 2, backoffMaxMs: 20, absentSpanMs: 30, pageSize: 4 };
const warn = vi.fn();

beforeEach(() => {
  vi.resetModules();
  vi.stubEnv('NODE_ENV', 'development');
  vi.spyOn(console, 'warn').mockImplementation(warn.mockClear());
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function open(server, options) {
  const { createChatClient, httpBackend } = await import('../../../js/index.ts');
  const backend = httpBackend({ fetch: server.fetch, ...options });
  const client = createChatClient({ account: false, backend, settings });
  onTestFinished(() => client.dispose());
  return client.thread('t1');
}

const hints = () => warn.mock.calls.map(([text]) => text);

async function sendToNoHistory() {
  const chat = await open(fakeServer(), { savedBy: 'server' });
  await chat.sendMessage('One');
  await chat.sendMessage('Two');
  await expect.poll(() => states(chat)).toEqual(Array(4).fill('unsaved'));
}

test('a history that never has what was sent', async () => {
  await sendToNoHistory();
  expect(hints()).toEqual([expect.stringContaining('has none of the messages')]);
});

test('none in production', async () => {
  vi.stubEnv('NODE_ENV', 'production');
  await sendToNoHistory();
  expect(hints()).toEqual([]);
});

test("'both' with a stream that names no reply", async () => {
  const server = fakeServer();
  server.answers.start = ({ body }) => {
    server.rows().push(body.messages.at(-1));
    return eventStream(wholeReply(undefined, 'Hello'));
  };
  const chat = await open(server, { savedBy: 'both' });
  await chat.sendMessage('Hi');
  await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
  expect(hints()).toEqual([expect.stringContaining('generateMessageId')]);
});

const LONG = Array.from({ length: 12 }, (_, n) =>
  row(`m${n}`, n % 2 ? 'assistant' : 'user', `${n}`),
);

test('a loader that ignores paging', async () => {
  const chat = await open(fakeServer(), { loadMessages: () => LONG.slice(-4) });
  await chat.refetch();
  await chat.loadOlder();
  expect(hints()).toEqual([expect.stringContaining('ignores `before`')]);
});

test('none for a set-up that works, even if it loses a reply or a chat', async () => {
  const server = fakeServer({ stores: true });
  server.rows().push(...LONG);
  const chat = await open(server, { savedBy: 'both' });
  await chat.refetch();
  await chat.loadOlder();
  server.once('start', () => eventStream(wholeReply('lost', 'Hello')));
  await chat.sendMessage('Hi');
  await saved(chat, 14);
  server.rows().length = 0;
  await chat.refetch();
  await expect.poll(() => states(chat)).toEqual(Array(14).fill('unsaved'));
  expect(hints()).toEqual([]);
});
