import { expect, onTestFinished, test, vi } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { chatError, loaded, open, openHttp, saved, states, texts } from './support/client.ts';

const listed = (client) => client.threads.getSnapshot().threads.map(({ id }) => id);

async function withTwoThreads() {
  const opened = openHttp({ savedBy: 'server' });
  for (const id of ['t1', 't2']) {
    await opened.client.thread(id).sendMessage(`In ${id}`);
    await saved(opened.client.thread(id));
  }
  return opened;
}

/** What a later page shows of each thread, with its server out of reach. */
async function onDevice(options) {
  const fetch = () => Promise.reject(new TypeError('Failed to fetch'));
  const { client } = open(httpBackend({ fetch, savedBy: 'server' }), options);
  await client.listUnsaved();
  const chats = ['t1', 't2'].map((id) => client.thread(id));
  await Promise.all(chats.map(loaded));
  client.dispose();
  return chats.map((chat) => texts(chat).length);
}

test('dropCopies takes one thread or all from the device, and nothing from the store', async () => {
  const { client, server, chat } = await withTwoThreads();
  await client.dropCopies('t2');
  expect([listed(client), await onDevice()]).toEqual([['t1'], [2, 0]]);
  await client.dropCopies();
  expect([listed(client), await onDevice()]).toEqual([[], [0, 0]]);
  expect([texts(chat).length, server.rows('t1').length, server.rows('t2').length]).toEqual([
    2, 2, 2,
  ]);
});

test('an id that is undefined does not mean every thread', async () => {
  const { client } = await withTwoThreads();
  await expect(client.dropCopies(undefined)).rejects.toEqual(chatError('invalid-argument', 'id'));
  expect(await onDevice()).toEqual([2, 2]);
});

test('maxCopyAgeMs takes a month or more', async () => {
  const { client } = await withTwoThreads();
  client.dispose();
  const settings = { maxCopyAgeMs: 30 * 86_400_000 };
  expect(await onDevice({ settings })).toEqual([2, 2]);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * 86_400_000);
  const later = open(httpBackend({ savedBy: 'server', fetch: () => new Promise(() => {}) }), {
    settings,
  });
  await later.client.listUnsaved();
  clock.mockRestore();
  expect(listed(later.client)).not.toContain('t2');
});

test('forgetAll erases every thread, open or not, with no request', async () => {
  const first = await withTwoThreads();
  first.client.dispose();
  // The server still has the rows, which a read may bring back once the deletion has settled.
  const settings = { absentSpanMs: 5_000 };
  const backend = httpBackend({ fetch: first.server.fetch, savedBy: 'server' });
  const { client, chat } = open(backend, { settings });
  await loaded(chat);
  await client.forgetAll();
  expect([listed(client), texts(chat), await onDevice()]).toEqual([[], [], [0, 0]]);
  expect(first.server.got('deleteThread')).toEqual([]);
});

test('forgetAll also takes a thread that is on screen with no copy on the device', async () => {
  const { client, chat } = await withTwoThreads();
  await client.dropCopies();
  await client.forgetAll();
  expect(texts(chat)).toEqual([]);
});

test('forgetAll rejects if the device takes no writes', async () => {
  const { client } = await withTwoThreads();
  const { transaction } = IDBDatabase.prototype;
  const broken = vi
    .spyOn(IDBDatabase.prototype, 'transaction')
    .mockImplementation(function (store, mode) {
      if (mode === 'readwrite') throw new DOMException('No', 'UnknownError');
      return transaction.call(this, store, mode);
    });
  onTestFinished(() => broken.mockRestore());
  await expect(client.forgetAll()).rejects.toEqual(chatError('storage'));
});

test('retry, accept and discard say whether they worked', async () => {
  const { client, server, chat } = openHttp({ savedBy: 'client' });
  const { save } = server.answers;
  server.answers.save = () => new Response('No', { status: 400 });
  await chat.sendMessage('Hi');
  await expect.poll(() => states(chat)).toEqual(['unsaved', 'unsaved']);
  const { id } = chat.getSnapshot().messages[1];
  expect([await chat.retry(id), await chat.accept('none')]).toEqual([false, false]);
  expect(chat.getSnapshot().error.operation).toBe('command');
  server.answers.save = save;
  expect([await chat.retry(id), await chat.discard(id)]).toEqual([true, true]);
  client.dispose();
  expect(await chat.discard(chat.getSnapshot().messages[0].id)).toBe(false);
});
