import { describe, expect, test, vi } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { memoryBackend } from '../../../js/tools/testing/index.ts';
import {
  chatError,
  loaded,
  open,
  openHttp,
  saved,
  states,
  textOf,
  texts,
} from './support/client.ts';
import { eventStream, fakeServer, opening } from './support/server.ts';

describe('threads', () => {
  test('there is one object for each id, be it a string or a number', () => {
    const { client } = open(memoryBackend());

    expect(client.thread(7)).toBe(client.thread('7'));
    expect(client.thread(7n)).toBe(client.thread('7'));
    expect(client.thread('__proto__')).not.toBe(client.thread('7'));
  });

  test('deleteThread empties the screen and the store, and a later prompt begins the thread anew', async () => {
    const backend = memoryBackend();
    const { client, chat } = open(backend);
    await chat.sendMessage('Hi');
    await saved(chat);

    await client.deleteThread('t1');
    expect(texts(chat)).toEqual([]);
    await chat.sendMessage('Again');

    await saved(chat);
    expect(backend.rows('t1').map(textOf)).toEqual(['Again', 'You said: Again']);
  });

  test('ids are UUIDs, unless generateId makes them', async () => {
    let count = 0;
    const plain = open(memoryBackend()).chat;
    const custom = open(memoryBackend(), { account: 'b', generateId: () => `id${++count}` }).chat;

    await Promise.all([plain.sendMessage('Hi'), custom.sendMessage('Hi')]);

    const uuid = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
    expect(plain.getSnapshot().messages[0].id).toMatch(uuid);
    expect(custom.getSnapshot().messages[0].id).toBe('id1');
  });
});

describe('the device', () => {
  test('gives a thread back to its own account only', async () => {
    const first = openHttp({}, { account: 42 });
    await first.chat.sendMessage('Private');
    await saved(first.chat);
    first.client.dispose();

    const chats = ['42', 'other', false].map((account) => openHttp({}, { account }).chat);
    await Promise.all(chats.map(loaded));

    expect(chats.map(texts)).toEqual([['Private', 'Reply 1'], [], []]);
  });

  test('keeps unsaved work, which the next client finishes without opening it', async () => {
    const backend = memoryBackend({ replies: ['Hello'] });
    const first = open(backend, { settings: { maxAttempts: 1 } });
    const chat = first.client.thread('elsewhere');
    backend.hold();
    chat.sendMessage('Hi');
    await saved(chat, 1);
    backend.fail('save');
    backend.release();
    await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
    first.client.dispose();
    backend.mend();

    await open(backend).client.ready;

    await expect.poll(() => backend.rows('elsewhere').map(textOf)).toEqual(['Hi', 'Hello']);
  });
});

describe('events', () => {
  const typesOf = (events) => events.map(({ type }) => type);

  test('a save that keeps failing is retrying, unsaved, then repaired', async () => {
    const { chat, server, events } = openHttp(
      { savedBy: 'client' },
      { settings: { maxAttempts: 2 } },
    );
    const { save } = server.answers;
    server.answers.save = (request) =>
      request.rowId === 'r1' ? new Response('Disk full', { status: 503 }) : save(request);
    await chat.sendMessage('Hi');
    await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);

    server.answers.save = save;
    await chat.retry('r1');

    await expect.poll(() => typesOf(events)).toEqual(['retrying', 'unsaved', 'repaired']);
    const error = expect.objectContaining({ code: 'transient', status: 503, body: 'Disk full' });
    expect(events[1]).toEqual({ type: 'unsaved', threadId: 't1', messageId: 'r1', error });
  });

  test('a cut reply is interrupted, and only its listeners hear of it', async () => {
    const { client, chat, server } = openHttp();
    const [interrupted, unsaved] = [vi.fn(), vi.fn()];
    client.on('interrupted', interrupted);
    client.on('unsaved', unsaved);
    server.once('start', () => eventStream(opening('r1', 'Half')));

    await chat.sendMessage('Hi');

    const event = { type: 'interrupted', threadId: 't1', messageId: 'r1' };
    await expect.poll(() => interrupted.mock.calls).toEqual([[event]]);
    expect(unsaved).not.toHaveBeenCalled();
    expect(texts(chat)).toEqual(['Hi', 'Half']);
  });

  test('a listener may throw, or remove a later one', async () => {
    vi.stubGlobal('reportError', vi.fn());
    const { client, chat } = open(memoryBackend());
    const [removed, last] = [vi.fn(), vi.fn()];
    client.on('error', () => {
      remove();
      throw new Error('A bug in the page');
    });
    const remove = client.on('error', removed);
    client.on('error', last);

    await chat.retry('nothing');

    await expect.poll(() => last).toHaveBeenCalledOnce();
    expect(removed).not.toHaveBeenCalled();
    expect(reportError).toHaveBeenCalledOnce();
  });
});

describe('dispose', () => {
  /** The first message that a new client finds. */
  async function onDevice() {
    const { client, chat } = openHttp();
    await loaded(chat);
    client.dispose();
    return texts(chat).slice(0, 1);
  }

  test('aborts the request, resolves its promise, and leaves the text on the device', async () => {
    const server = fakeServer();
    const backend = httpBackend({ fetch: server.fetch });
    const { client, chat } = open(backend, { settings: { journalIntervalMs: 60_000 } });
    server.once('start', () => eventStream(opening('r1', 'Half'), { staysOpen: true }));
    const sent = chat.sendMessage('Hi');
    await expect.poll(() => texts(chat)).toEqual(['Hi', 'Half']);
    await expect.poll(() => chat.getSnapshot().messages[1].save.onDevice).toBe(true);

    client.dispose();
    client.dispose();
    await sent;

    expect(server.got('start')[0].signal.aborted).toBe(true);
    const next = open(backend).chat;
    await loaded(next);
    expect(texts(next)).toEqual(['Hi', 'Half']);
  });

  test('a prompt sent while its thread loads stays on the device', async () => {
    const { client, chat } = openHttp();
    await client.ready;

    chat.sendMessage('Hi');
    client.dispose();

    await expect.poll(onDevice).toEqual(['Hi']);
  });

  test.for(['before', 'after'])('a prompt that never ran, sent %s it, is unsaved', async (when) => {
    const { client, chat, server } = openHttp();

    if (when === 'after') client.dispose();
    const sent = chat.sendMessage('Hi');
    client.dispose();
    await Promise.all([sent, client.ready]);

    expect([texts(chat), states(chat)]).toEqual([['Hi'], ['unsaved']]);
    expect(chat.getSnapshot().error).toEqual(chatError('invalid-argument', 'disposed'));
    expect(server.requests).toEqual([]);
  });
});
