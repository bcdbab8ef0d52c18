// What concerns a whole account. IndexedDB and the server are doubles.

import { describe, expect, test, vi } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import {
  chatError,
  loaded,
  open,
  openHttp,
  saved,
  states,
  textOf,
  texts,
  thrownBy,
} from './support/client.ts';

const refusal = (status) => () => new Response('No', { status });

async function withUnsavedReply(account = 'a') {
  const opened = openHttp({ savedBy: 'client' }, { account });
  const { server, chat } = opened;
  const save = server.answers.save;
  server.answers.save = (call) => (call.body.role === 'user' ? save(call) : refusal(400)());
  await chat.sendMessage('Hi');
  await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
  await expect.poll(() => opened.client.isSafeToLeave()).toBe(true);
  return opened;
}

const listed = (unsaved) => unsaved.map(({ threadId, message }) => [threadId, textOf(message)]);

describe('logout', () => {
  test('reports what is unsaved, and ends every client of the account but no other', async () => {
    const { client, chat, server, events } = await withUnsavedReply();
    const backend = httpBackend({ fetch: server.fetch, savedBy: 'client' });
    const sibling = open(backend, { account: 'a' });
    const stranger = await withUnsavedReply('b');
    await loaded(sibling.chat);
    expect(texts(sibling.chat)).toHaveLength(2);
    const reply = texts(chat)[1];

    const { unsaved, error } = await client.logout();

    expect([listed(unsaved), error]).toEqual([[['t1', reply]], undefined]);
    await expect.poll(() => sibling.events).toContainEqual({ type: 'logout' });
    expect(events).toContainEqual({ type: 'logout' });
    expect([texts(chat), texts(sibling.chat)]).toEqual([[], []]);
    expect(await open(backend, { account: 'a' }).client.listUnsaved()).toEqual([]);
    stranger.client.dispose();
    expect(await open(backend, { account: 'b' }).client.listUnsaved()).toHaveLength(1);
  });

  test('is finished and reported even if the client is disposed at once', async () => {
    const { client } = await withUnsavedReply();

    const report = client.logout();
    client.dispose();

    expect(await report).toEqual({ unsaved: [expect.anything()] });
    expect(await openHttp({}, { account: 'a' }).client.listUnsaved()).toEqual([]);
  });

  test('leaves a client that keeps a later prompt on screen, and says why it is unsent', async () => {
    const { client, chat, server } = openHttp();
    await client.logout();

    await chat.sendMessage('Hi');

    expect([texts(chat), states(chat)]).toEqual([['Hi'], ['unsaved']]);
    expect(chat.getSnapshot().error).toEqual(chatError('auth', 'logged out'));
    expect([server.got('start'), client.isSafeToLeave()]).toEqual([[], false]);
    await expect(client.listUnsaved()).rejects.toEqual(chatError('auth'));
  });

  test.each([
    ['has been disposed', (client) => [client.dispose(), client.logout()][1]],
    ['is disposed before it has loaded', (client) => [client.logout(), client.dispose()][0]],
  ])('works on a client that %s', async (_, logOut) => {
    (await withUnsavedReply()).client.dispose();
    const { client, server } = openHttp({ savedBy: 'client' }, { account: 'a' });

    expect(await logOut(client)).toEqual({ unsaved: [expect.anything()] });

    expect(server.requests).toEqual([]);
    expect(await openHttp({}, { account: 'a' }).client.listUnsaved()).toEqual([]);
  });

  test('is over before a client that is created right after it starts', async () => {
    const { client } = await withUnsavedReply();

    client.logout();
    expect(client.isSafeToLeave()).toBe(false);
    client.dispose();
    const { chat } = openHttp({}, { account: 'a' });
    await chat.sendMessage('New');

    await saved(chat);
    expect(texts(chat)).toEqual(['New', 'Reply 1']);
  });

  test('is tried again after a failure, but not after a success', async () => {
    const { client } = await withUnsavedReply();
    const broken = vi.spyOn(IDBObjectStore.prototype, 'delete').mockImplementation(() => {
      throw new Error('Broken');
    });
    expect((await client.logout()).error).toEqual(chatError('storage', 'Broken'));
    broken.mockRestore();
    expect(await client.logout()).toEqual({ unsaved: [expect.anything()] });
    const { chat } = openHttp({}, { account: 'a' });
    await chat.sendMessage('New');

    expect(await client.logout()).toEqual({ unsaved: [] });

    await saved(chat);
  });
});

describe('renewAuth', () => {
  function expiring(renew) {
    let token = 'old';
    const renewAuth = vi.fn(async () => {
      await renew();
      token = 'new';
    });
    const opened = openHttp({ headers: () => ({ authorization: token }) }, { renewAuth });
    const start = opened.server.answers.start;
    opened.server.answers.start = (call) =>
      new Headers(call.headers).get('authorization') === 'new' ? start(call) : refusal(401)();
    return { ...opened, renewAuth };
  }

  test('is called once, and the request goes out again with fresh headers', async () => {
    const { chat, renewAuth, events } = expiring(() => {});

    await chat.sendMessage('Hi');

    await saved(chat);
    expect(renewAuth).toHaveBeenCalledOnce();
    expect(events.map(({ type }) => type)).toEqual(['setback', 'recovered']);
  });

  test('may throw, and then the denial is reported', async () => {
    const { chat } = expiring(() => Promise.reject(new Error('Cancelled')));

    await chat.sendMessage('Hi');

    expect(chat.getSnapshot().error).toEqual(chatError('auth', '401'));
  });
});

describe('a temporary thread', () => {
  test('stays temporary when the toggle is turned off in mid-reply', async () => {
    const { client, server } = openHttp({ savedBy: 'client' });
    const chat = client.thread('secret', { temporary: true });

    const sent = chat.sendMessage('Hi');
    client.thread('secret', { temporary: false });
    await sent;

    expect([texts(chat).length, server.got('save')]).toEqual([2, []]);
    client.dispose();
    const again = openHttp().client.thread('secret');
    await loaded(again);
    expect(texts(again)).toEqual([]);
  });

  test('keeps its body when it is asked for again', async () => {
    const { client, server } = openHttp();
    client.thread('secret', { temporary: true, body: { store: false } });

    await client.thread('secret', { temporary: true }).sendMessage('Hi');

    expect(server.got('start')[0].body.store).toBe(false);
  });

  test('cannot be made of one that is kept', () => {
    const { client } = openHttp();

    const error = thrownBy(() => client.thread('t1', { temporary: true }));

    expect(error).toEqual(chatError('invalid-option', "'t1' is already open"));
  });
});

test('forget erases a thread from the device with no request', async () => {
  const { client, chat, server } = await withUnsavedReply();

  await client.forget('t1');

  expect([texts(chat), await client.listUnsaved()]).toEqual([[], []]);
  expect(server.got('deleteThread')).toEqual([]);
});

test.each([
  ['agrees', { storage: { persist: async () => true } }, true],
  ['refuses', { storage: { persist: async () => false } }, false],
  ['fails', { storage: { persist: () => Promise.reject(new TypeError()) } }, false],
  ['cannot be asked', {}, false],
])('persist says so when the browser %s', async (_, navigator, expected) => {
  vi.stubGlobal('navigator', navigator);

  expect(await openHttp().client.persist()).toBe(expected);
});
