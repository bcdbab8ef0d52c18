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
} from './support/client.ts';
import { eventStream, fakeServer, opening, wholeReply } from './support/server.ts';

const cutOff = () => Promise.reject(new TypeError('Failed to fetch'));

describe('savedBy, when the server stores nothing by itself', () => {
  const openOnForgetful = (savedBy) => {
    const server = fakeServer();
    return { server, ...open(httpBackend({ savedBy, fetch: server.fetch })) };
  };

  test("'device' confirms on the device, and needs only the chat route", async () => {
    const { chat, server } = openOnForgetful(undefined);

    await chat.sendMessage('Hi');

    await saved(chat);
    expect(server.requests.map(({ method, url }) => [method, url])).toEqual([
      ['POST', '/api/chat'],
    ]);
  });

  test.for(['client', 'both'])("'%s' writes bare rows, in order", async (savedBy) => {
    const { chat, server } = openOnForgetful(savedBy);

    await chat.sendMessage({ id: 'p1', text: 'Hi' });

    await saved(chat);
    expect(server.rows()).toEqual([
      { id: 'p1', role: 'user', parts: [{ type: 'text', text: 'Hi' }] },
      { id: 'r1', role: 'assistant', parts: [{ type: 'text', text: 'Reply 1', state: 'done' }] },
    ]);
    expect(server.got('save').at(-1).url).toBe('/api/chat/t1/messages/r1?after=p1');
  });

  test("'server' writes nothing until retry", async () => {
    const { chat, server } = openOnForgetful('server');
    await chat.sendMessage('Hi');
    await expect.poll(() => states(chat)).toEqual(['unsaved', 'unsaved']);
    expect(server.got('save')).toEqual([]);

    await chat.retry('r1');

    await saved(chat);
    expect(server.rows().map(textOf)).toEqual(['Hi', 'Reply 1']);
  });
});

test.for(['server', 'both'])(
  "savedBy '%s' only reads back what the server saved",
  async (savedBy) => {
    const { chat, server } = openHttp({ savedBy });

    await chat.sendMessage('Hi');

    await saved(chat);
    expect(server.got('save')).toEqual([]);
    expect(server.got('load')[0].cache).toBe('no-store');
  },
);

describe('api', () => {
  test.for([
    ['/api/chat/', '/api/chat/', '/api/chat/t1/messages?limit=100'],
    ['/api/chat?key=a%26b', '/api/chat?key=a%26b', '/api/chat/t1/messages?key=a%26b&limit=100'],
    ['/api/chat/?v=2#top', '/api/chat/?v=2#top', '/api/chat/t1/messages?v=2&limit=100'],
    [' /api/chat \n', '/api/chat', '/api/chat/t1/messages?limit=100'],
    [
      new URL('http://127.0.0.1/a/b'),
      'http://127.0.0.1/a/b',
      'http://127.0.0.1/a/b/t1/messages?limit=100',
    ],
  ])('may be %j', async ([api, start, load]) => {
    const { chat, server } = openHttp({ api, savedBy: 'server' });
    server.answers.start = () => eventStream(wholeReply('r1', 'Hello'));

    await chat.sendMessage('Hi');

    expect([server.got('start')[0].url, server.got('load')[0].url]).toEqual([start, load]);
  });

  test.for(['a/b', 'a?b#c', '50% & more', 'naïve 🙂', '%2e%2e'])(
    'escapes the id %j',
    async (id) => {
      const { client, server } = openHttp({ savedBy: 'client' }, { settings: { pageSize: 1 } });
      const chat = client.thread(id);

      await chat.sendMessage({ id, text: 'Hi' });

      await saved(chat);
      expect(server.got('save')).toMatchObject([
        { thread: id, rowId: id },
        { thread: id, query: { after: id } },
      ]);
    },
  );

  test("refuses the id '..', which would lead to another route", async () => {
    const { client, server } = openHttp({ savedBy: 'server' });

    await loaded(client.thread('..'));

    expect(client.thread('..').getSnapshot().error).toEqual(chatError('invalid-argument', "'..'"));
    expect(server.requests.filter(({ thread }) => thread !== 't1')).toEqual([]);
  });
});

describe('headers and credentials', () => {
  test.for([
    ['an object', { 'X-Key': 'k', Authorization: undefined, 'X-Org': null }],
    ['pairs', [['X-Key', 'k']]],
    ['Headers', new Headers({ 'X-Key': 'k' })],
    ['a function', async () => ({ 'X-Key': 'k' })],
  ])('may be %s, and reach every route', async ([, headers]) => {
    const { chat, server } = openHttp({ savedBy: 'client', headers, credentials: () => 'include' });

    await chat.sendMessage('Hi', { headers: { 'X-Turn': 't', 'X-None': undefined } });

    await saved(chat);
    const json = { 'content-type': 'application/json' };
    expect(server.got('load')[0].headers).toEqual({ 'x-key': 'k' });
    expect(server.got('save')[0].headers).toEqual({ 'x-key': 'k', ...json });
    expect(server.got('start')[0].headers).toEqual({ 'x-key': 'k', 'x-turn': 't', ...json });
    expect(new Set(server.requests.map((it) => it.credentials))).toEqual(new Set(['include']));
  });

  test('are computed for each attempt, while the body stays as it was sent', async () => {
    let count = 0;
    const headers = () => ({ token: String(++count) });
    const { chat, server } = openHttp({ headers, body: () => ({ count }), idempotentTurns: true });
    server.once('start', cutOff);

    await chat.sendMessage('Hi');

    const [first, second] = server.got('start');
    expect([first.headers.token, second.headers.token]).toEqual(['1', '2']);
    expect(second.body).toEqual(first.body);
  });

  test('that are not valid are refused without being quoted', async () => {
    const { chat, server } = openHttp({ headers: { Authorization: 'Bearer secret\nline' } });

    await chat.sendMessage('Hi');

    const { error, messages } = chat.getSnapshot();
    expect(error).toEqual(chatError('invalid-option', "'Authorization'"));
    expect(error.message + messages[0].save.reason).not.toContain('secret');
    expect(server.requests).toEqual([]);
  });
});

describe('the request that starts a turn', () => {
  test("merges the backend's body, the thread's and the send's, under its own fields", async () => {
    const { client, server } = openHttp({ body: { a: 1, b: 1, c: 1, id: 'other' } });

    await client
      .thread('t1', { body: () => ({ b: 2, c: 2 }) })
      .sendMessage('Hi', { body: { c: 3 } });

    expect(server.got('start')[0].body).toMatchObject({ a: 1, b: 2, c: 3, id: 't1' });
  });

  test.for([
    ['all', ['One', 'Reply 1', 'Two']],
    ['last', ['Two']],
  ])("with history '%s' carries %j", async ([history, carried]) => {
    const { chat, server } = openHttp({ history });

    await chat.sendMessage('One');
    await chat.sendMessage('Two');

    expect(server.got('start')[1].body.messages.map(textOf)).toEqual(carried);
  });

  test('is not repeated when its answer is lost, unless turns are idempotent', async () => {
    const { chat, server } = openHttp();
    server.once('start', cutOff);

    await chat.sendMessage('Hi');

    expect(chat.getSnapshot().error).toEqual(chatError('unknown', 'Failed to fetch'));
    expect([states(chat), server.got('start').length]).toEqual([['unsaved'], 1]);
  });

  test('is what prepareSendMessagesRequest makes of it', async () => {
    const made = {
      api: '/other/chat',
      body: { q: 'Hi' },
      headers: { b: '2' },
      credentials: 'omit',
    };
    const prepareSendMessagesRequest = vi.fn(async () => made);
    const { chat, server } = openHttp({ headers: { a: '1' }, prepareSendMessagesRequest });

    await chat.sendMessage('Hi');

    const [{ url, body, headers, credentials }] = server.got('start');
    expect([url, body, credentials]).toEqual([made.api, made.body, 'omit']);
    expect(headers).toEqual({ b: '2', 'content-type': 'application/json' });
  });

  test.for([
    ['throws', () => JSON.parse('No model'), 'permanent', 'No model'],
    ['gives the body bare', ({ id }) => ({ id }), 'invalid-option', '{ body }'],
    ['gives the body as text', () => ({ body: '{}' }), 'invalid-option', '{ body }'],
    ['gives a body that is not JSON', () => ({ body: { n: 1n } }), 'permanent', 'BigInt'],
  ])('is refused if prepareSendMessagesRequest %s', async ([, prepare, code, words]) => {
    const { chat, server } = openHttp({ prepareSendMessagesRequest: prepare });

    await chat.sendMessage('Hi');

    expect(chat.getSnapshot().error).toEqual(chatError(code, words));
    expect([states(chat), server.requests]).toEqual([['unsaved'], []]);
  });
});

describe('the other routes', () => {
  test('discard and deleteThread send DELETE', async () => {
    const { client, chat, server } = openHttp({ savedBy: 'both' });
    await chat.sendMessage('Hi');
    await saved(chat);

    await chat.discard('r1');
    await expect.poll(() => server.got('deleteRow')[0]?.url).toBe('/api/chat/t1/messages/r1');
    await client.deleteThread('t1');
    await expect.poll(() => server.got('deleteThread')[0]?.url).toBe('/api/chat/t1');
  });

  test('resume replays a cut reply, which shows once', async () => {
    const { chat, server } = openHttp();
    server.once('start', () => eventStream(opening('r1', 'Half')));
    server.once('resume', () => eventStream(wholeReply('r1', 'Half and half')));

    await chat.sendMessage('Hi');

    expect(texts(chat)).toEqual(['Hi', 'Half and half']);
    expect(server.got('resume')[0].url).toBe('/api/chat/t1/stream');
  });

  test('stop names the prompt and the turn', async () => {
    const { chat, server } = openHttp();
    server.once('start', () => eventStream(opening('r1', 'Half'), { staysOpen: true }));
    chat.sendMessage({ id: 'p1', text: 'Hi' });
    await expect.poll(() => texts(chat)).toEqual(['Hi', 'Half']);

    await chat.stop();

    const { turnId } = server.got('start')[0].body;
    await expect.poll(() => server.got('stop')[0]?.body).toEqual({ messageId: 'p1', turnId });
  });
});
