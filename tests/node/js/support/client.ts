import { IDBFactory } from 'fake-indexeddb';
import 'fake-indexeddb/auto';
import { afterEach, beforeEach, expect, onTestFinished, vi } from 'vitest';
import { createChatClient, httpBackend } from '../../../../js/index.ts';
import { fakeServer } from './server.ts';

const QUICK = { backoffMinMs: 2, backoffMaxMs: 20, absentSpanMs: 30, journalIntervalMs: 1 };

// Each test has a device of its own: fake-indexeddb as its storage, and channels that no client of
// an earlier test can still be posting to.
beforeEach(() => {
  const device = crypto.randomUUID();
  class DeviceChannel extends BroadcastChannel {
    constructor(name) {
      super(`${device} ${name}`);
    }
  }
  vi.stubGlobal('indexedDB', new IDBFactory());
  vi.stubGlobal('BroadcastChannel', DeviceChannel);
});
afterEach(() => void vi.unstubAllGlobals());

/** A client with short waits and the thread 't1' open, which is disposed of after the test. */
export function open(backend, { settings, ...options } = {}) {
  const given = { account: false, backend, settings: { ...QUICK, ...settings }, ...options };
  const client = createChatClient(given);
  const events = [];
  client.on('*', (event) => events.push(event));
  onTestFinished(() => client.dispose());
  return { client, events, chat: client.thread('t1') };
}

/** The same through httpBackend, on a fake server that stores what `savedBy` says it does. */
export function openHttp(options = {}, clientOptions = {}) {
  const server = fakeServer({ stores: ['server', 'both'].includes(options.savedBy) });
  return { server, ...open(httpBackend({ fetch: server.fetch, ...options }), clientOptions) };
}

export const textOf = ({ parts }) => parts.map((part) => part.text ?? '').join('');
export const texts = (chat) => chat.getSnapshot().messages.map(textOf);
export const states = (chat) => chat.getSnapshot().messages.map(({ save }) => save.state);
export const row = (id, role, text) => ({ id, role, parts: [{ type: 'text', text }] });
export const historyOf = (length) =>
  Array.from({ length }, (_, n) => row(`m${n}`, n % 2 ? 'assistant' : 'user', `Line ${n}`));

export function saved(chat, count = 2) {
  return expect.poll(() => states(chat)).toEqual(Array(count).fill('confirmed'));
}

export async function loaded(chat) {
  chat.subscribe(() => {});
  await expect.poll(() => chat.getSnapshot().loading).toBe(false);
}

export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
  expect.unreachable('Nothing was thrown.');
}

/** Matches a ChatError whose message holds `words`. */
export function chatError(code, words = '') {
  const message = expect.stringContaining(words);
  return expect.objectContaining({ name: 'ChatError', code, message });
}
