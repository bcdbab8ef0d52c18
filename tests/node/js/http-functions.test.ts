import { describe, expect, test, vi } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import {
  chatError,
  loaded,
  openHttp,
  row,
  saved,
  states,
  textOf,
  texts,
} from './support/client.ts';
import { eventStream, opening, wholeReply } from './support/server.ts';

const rows = [row('p1', 'user', 'Hi'), row('r0', 'assistant', 'Hello')];
const about = (fields) =>
  expect.objectContaining({ threadId: 't1', signal: expect.any(AbortSignal), ...fields });

/** A host's own table, which appends and gives rows numbers for ids. */
function appendingTable() {
  const table = [];
  const append = ({ message }) => table[table.push({ ...message, id: table.length + 1 }) - 1];
  return { table, append, options: { loadMessages: () => table, savedBy: 'client' } };
}

describe('loadMessages', () => {
  test.for([
    ['rows', rows, ['Hi', 'Hello']],
    ['{ messages }', { messages: rows }, ['Hi', 'Hello']],
    ['a Response', Response.json(rows), ['Hi', 'Hello']],
    ["an ORM's rows", [{ id: 1n, role: 'user', content: 'Hi', at: new Date() }], ['Hi']],
    ['null', null, []],
    ['a 204', new Response(null, { status: 204 }), []],
  ])('may give %s', async ([, value, shown]) => {
    const loadMessages = vi.fn(async () => (value instanceof Response ? value.clone() : value));
    const { chat, server } = openHttp({ loadMessages });

    await loaded(chat);

    expect([texts(chat), chat.getSnapshot().error]).toEqual([shown, undefined]);
    expect(loadMessages).toHaveBeenCalledWith(about({ limit: 100 }));
    expect(server.got('load')).toEqual([]);
  });

  test("may give the thread's metadata", async () => {
    const { chat } = openHttp({
      loadMessages: () => ({ messages: [], metadata: { title: 'Plans' } }),
    });

    await loaded(chat);

    expect(chat.getSnapshot().metadata).toEqual({ title: 'Plans' });
  });

  test('alone leaves the writing routes off', async () => {
    const { client, chat, server } = openHttp({ loadMessages: () => rows });
    await chat.sendMessage('Again');
    await expect.poll(() => states(chat).slice(2)).toEqual(['unsaved', 'unsaved']);

    await chat.discard('p1');
    expect(chat.getSnapshot().error).toEqual(chatError('unsupported', 'cannot delete one'));
    await client.deleteThread('t1');
    expect(chat.getSnapshot().error).toEqual(chatError('unsupported', 'cannot delete a thread'));

    expect(server.requests.filter(({ method }) => /PUT|DELETE/.test(method))).toEqual([]);
  });
});

describe('a fetch that throws on a refusal', () => {
  const notFound = () => Promise.reject(Object.assign(new Error('No.'), { statusCode: 404 }));
  const readsAPageAsJson = () => new Response('<html>', { status: 404 }).json();
  const offline = () => Promise.reject(new TypeError('Failed to fetch'));

  test.for([
    ['resumeTurn', 'a 404', 'unsupported', notFound],
    ['resumeTurn', 'an error page', 'unsupported', readsAPageAsJson],
    ['resumeTurn', 'no answer', 'unknown', offline],
    ['stopTurn', 'a 404', 'unsupported', notFound],
    ['stopTurn', 'an error page', 'unsupported', readsAPageAsJson],
    ['stopTurn', 'no answer', 'unknown', offline],
    ['loadMessages', 'a 404', 'permanent', notFound],
  ])('%s takes %s as %s', async ([method, , code, fetch]) => {
    const request = httpBackend({ fetch, savedBy: 'server' })[method]({ threadId: 't1' });
    await expect(request).rejects.toMatchObject({ code, cause: expect.anything() });
  });

  test('classifyError has the last word on a missing route', async () => {
    const backend = httpBackend({ fetch: notFound, classifyError: () => 'transient' });
    await expect(backend.resumeTurn({ threadId: 't1' })).rejects.toMatchObject({
      code: 'transient',
    });
  });
});

describe('saveMessage', () => {
  test("may return the store's row, whose id becomes serverId", async () => {
    const { append, options } = appendingTable();
    const saveMessage = vi.fn(append);
    const { chat } = openHttp({ ...options, saveMessage });

    await chat.sendMessage({ id: 'p1', text: 'Hi' });

    await saved(chat);
    const ids = chat.getSnapshot().messages.map(({ id, serverId }) => [id, serverId]);
    expect(Object.fromEntries(ids)).toEqual({ p1: '1', r1: '2' });
    expect(saveMessage).toHaveBeenLastCalledWith(about({ after: '1' }));
  });

  test('with idempotentSaves false is not repeated after a lost answer', async () => {
    const { table, append, options } = appendingTable();
    const saveMessage = (request) => Promise.reject(new Error(`Lost ${append(request).id}`));
    const { chat } = openHttp({ ...options, saveMessage, idempotentSaves: false });

    await chat.sendMessage('Hi');

    await saved(chat);
    expect(table.map(textOf)).toEqual(['Hi', 'Reply 1']);
  });

  test.for([
    [undefined, { placed: [], unplaced: [{ turn: 0, reason: 'cannot-insert' }] }],
    [true, { placed: [0], unplaced: [] }],
  ])('with savesInPlace %s decides if backfill may insert', async ([savesInPlace, report]) => {
    const loadMessages = () => [row('p0', 'user', 'First'), ...rows];
    const { chat } = openHttp({ loadMessages, saveMessage: () => {}, savesInPlace });

    const turns = [{ prompt: 'First', reply: 'Lost' }];
    expect(await chat.backfill(turns, { dryRun: true })).toMatchObject(report);
  });
});

test('deleteMessage and deleteThread are called in place of their routes', async () => {
  const [deleteMessage, deleteThread] = [vi.fn(), vi.fn(() => new Response('{}'))];
  const { client, chat } = openHttp({ loadMessages: () => rows, deleteMessage, deleteThread });
  await loaded(chat);

  await chat.discard('r0');
  await expect.poll(() => deleteMessage).toHaveBeenCalledWith(about({ messageId: 'r0' }));
  await client.deleteThread('t1');
  await expect.poll(() => deleteThread).toHaveBeenCalledWith(about({}));
});

describe('resumeStream', () => {
  const replay = () => eventStream(wholeReply('r1', 'Half and half'));

  test.for([
    ['gives a Response', replay, 'Half and half', 'complete'],
    ['gives a stream', () => replay().body, 'Half and half', 'complete'],
    ['gives null', () => null, 'Half', 'interrupted'],
    ['is false', false, 'Half', 'interrupted'],
  ])('%s', async ([, resumeStream, text, outcome]) => {
    const { chat, server } = openHttp({ resumeStream });
    server.once('start', () => eventStream(opening('r1', 'Half')));

    await chat.sendMessage('Hi');

    expect([texts(chat)[1], chat.getSnapshot().messages[1].outcome]).toEqual([text, outcome]);
    expect(server.got('resume')).toEqual([]);
  });
});

test.for([vi.fn(), false])('stopTurn, given as a function or false: %#', async (stopTurn) => {
  const { chat, server } = openHttp({ stopTurn });
  server.once('start', () => eventStream(opening('r1', 'Half'), { staysOpen: true }));
  chat.sendMessage({ id: 'p1', text: 'Hi' });
  await expect.poll(() => texts(chat)).toEqual(['Hi', 'Half']);

  await chat.stop();
  await chat.sendMessage('Next');

  expect(server.got('start')[0].signal.aborted).toBe(true);
  expect(server.got('stop')).toEqual([]);
  if (stopTurn) expect(stopTurn).toHaveBeenCalledExactlyOnceWith(about({ messageId: 'p1' }));
});
