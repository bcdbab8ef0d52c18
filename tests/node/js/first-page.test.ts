// What a user can do while only the end of a long thread is shown. The server is a double, and
// IndexedDB is fake-indexeddb.

import { expect, onTestFinished, test, vi } from 'vitest';
import { historyOf, loaded, openHttp, saved, textOf, texts } from './support/client.ts';

const FIRST_PAGE = 30;
const HISTORY = historyOf(202);
const LINES = HISTORY.map(textOf);
const PATIENT = { settings: { journalTimeoutMs: 60_000 } };

/** Packs are read one at a time. This holds back their arrival until `finish` is called. */
function holdLoad() {
  const { promise: finished, resolve: finish } = Promise.withResolvers();
  const { get } = IDBObjectStore.prototype;
  const spy = vi.spyOn(IDBObjectStore.prototype, 'get').mockImplementation(function (key) {
    const request = get.call(this, key);
    if (this.transaction.mode !== 'readonly') return request;
    const arrived = new Promise((resolve) => request.addEventListener('success', resolve));
    request.addEventListener = (type, listener) => {
      if (type === 'success') finished.then(() => arrived).then(listener);
    };
    return request;
  });
  finished.then(() => spy.mockRestore());
  onTestFinished(finish);
  return finish;
}

/** The first tab has stored the thread, and the second shows its first page. */
async function loading() {
  const first = openHttp({}, PATIENT);
  await first.client.importThread('t1', HISTORY);
  await saved(first.chat, HISTORY.length);
  const finish = holdLoad();
  const second = openHttp({}, PATIENT);
  const lengths = [];
  second.chat.subscribe(() => lengths.push(texts(second.chat).length));
  await expect.poll(() => texts(second.chat)).toEqual(LINES.slice(-FIRST_PAGE));
  expect(second.chat.getSnapshot().loading).toBe(true);
  return { ...second, first, finish, lengths };
}

test('a prompt is shown at once, and sent with the whole thread', async () => {
  const { chat, server, finish, lengths } = await loading();
  const sent = chat.sendMessage('Hi');
  expect(texts(chat)).toEqual([...LINES.slice(-FIRST_PAGE), 'Hi']);
  finish();
  await sent;

  expect(texts(chat)).toEqual([...LINES, 'Hi', 'Reply 1']);
  expect(server.got('start')[0].body.messages.map(textOf)).toEqual([...LINES, 'Hi']);
  expect(lengths).toEqual(lengths.toSorted((a, b) => a - b));
});

test('an edit waits for the load, and keeps the line that it replaces', async () => {
  const { chat, finish } = await loading();
  const sent = chat.sendMessage({ text: 'Edited', messageId: 'm200' });
  finish();
  await sent;

  expect(texts(chat)).toEqual([...LINES.slice(0, 200), 'Edited', 'Reply 1']);
  await chat.switchVersion(chat.getSnapshot().messages[200].id, 0);
  expect(texts(chat)).toEqual(LINES);
});

test('an export has the whole thread', async () => {
  const { client, finish } = await loading();
  const exported = client.exportThread('t1');
  finish();
  expect((await exported).messages.map(({ message }) => textOf(message))).toEqual(LINES);
});

test.for([
  ['deleting the thread', (client) => client.deleteThread('t1')],
  ['logging out', (client) => client.logout()],
])('%s leaves nothing, in this tab or the next', async ([, remove]) => {
  const { client, chat, finish } = await loading();
  const removed = remove(client);
  finish();
  await removed;

  expect(texts(chat)).toEqual([]);
  const next = openHttp({}, PATIENT);
  await loaded(next.chat);
  expect(texts(next.chat)).toEqual([]);
});

test("another tab's turn is shown once", async () => {
  const { chat, first, finish } = await loading();
  const sent = first.chat.sendMessage('Hi');
  finish();
  await sent;
  await expect.poll(() => texts(chat)).toEqual([...LINES, 'Hi', 'Reply 1']);
});
