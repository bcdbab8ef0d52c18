import { describe, expect, test, vi } from 'vitest';
import { ChatError, httpBackend } from '../../../js/index.ts';
import { chatError, openHttp, saved, states, texts } from './support/client.ts';
import { eventStream, htmlPage, opening } from './support/server.ts';

const request = { threadId: 't1', limit: 1, signal: new AbortController().signal };
const failureOf = (options) =>
  httpBackend({ savedBy: 'server', ...options })
    .loadMessages(request)
    .then(expect.unreachable, (error) => error);
const refusedWith = (body, init) => failureOf({ fetch: async () => new Response(body, init) });

describe('a refusal', () => {
  test.for([
    ['auth', [401, 403]],
    ['gone', [410]],
    ['unsupported', [405, 501]],
    ['unknown', [502, 504, 520, 524]],
    ['transient', [408, 425, 429, 500, 503, 529]],
    ['permanent', [400, 404, 409, 413, 422]],
  ])("is '%s' for %j", async ([code, statuses]) => {
    for (const status of statuses) {
      expect(await refusedWith('No', { status })).toMatchObject({ code, status, body: 'No' });
    }
  });

  test.for([
    ['{"error":{"message":"Over quota"}}', ': Over quota'],
    ['{"detail":"Over quota"}', ': Over quota'],
    ['{"code":7}', ': {"code":7}'],
    ['<html><title>Over quota</title><p>More', ': Over quota'],
    ['Over\r\n  quota\n', ': Over quota'],
    ['', '.'],
  ])('quotes the sentence in %j', async ([body, ending]) => {
    const { message } = await refusedWith(body, { status: 400 });

    expect(message).toBe(`GET /api/chat/t1/messages answered 400${ending}`);
  });

  test('of a prompt shows at once, without the query, however its text was cut', async () => {
    const { chat, server } = openHttp({ api: '/api/chat?key=secret' });
    const body = `x${'🙂'.repeat(200)}`;
    server.once('start', () => new Response(body, { status: 429 }));

    await chat.sendMessage('Hi');

    const { error } = chat.getSnapshot();
    expect(error).toEqual(chatError('transient', 'POST /api/chat answered 429: x🙂'));
    expect(error).toMatchObject({ status: 429, body });
    expect([states(chat), server.got('start').length]).toEqual([['unsaved'], 1]);
  });

  test.for([404, 405, 200])('of resume or stop by an HTML %i is no error', async (status) => {
    const { chat, server, events } = openHttp();
    server.answers.resume = server.answers.stop = () => htmlPage('App', status);
    server.once('start', () => eventStream(opening('r8', 'Cut')));
    await chat.sendMessage('One');
    server.once('start', () => eventStream(opening('r9', 'Stopped'), { staysOpen: true }));
    chat.sendMessage('Two');
    await expect.poll(() => texts(chat)[3]).toBe('Stopped');

    await chat.stop();
    await chat.sendMessage('Three');

    expect(texts(chat)).toEqual(['One', 'Cut', 'Two', 'Stopped', 'Three', 'Reply 1']);
    expect(server.got('stop')).toHaveLength(1);
    expect(events.filter(({ type }) => type === 'error')).toEqual([]);
  });

  test("of stop is no error where the app's fetch reads the HTML 404 as JSON", async () => {
    const fetch = async (url, init) => {
      const response = await server.fetch(url, init);
      if (response.ok) return response;
      throw new Error((await response.json()).code);
    };
    const { chat, server, events } = openHttp({ fetch });
    server.answers.stop = () => htmlPage('App', 404);
    server.once('start', () => eventStream(opening('r9', 'Stopped'), { staysOpen: true }));
    chat.sendMessage('One');
    await expect.poll(() => texts(chat)[1]).toBe('Stopped');

    await chat.stop();
    await chat.sendMessage('Two');

    expect([server.got('stop').length, events]).toEqual([1, []]);
  });
});

describe('Retry-After', () => {
  const refusal = (wait) => ({ status: 429, headers: { 'retry-after': wait } });

  test.for([
    ['2', 2000],
    ['0.5', 500],
    ['Thu, 01 Jan 2026 00:01:00 GMT', 60_000],
    ['Wed, 31 Dec 2025 00:00:00 GMT', undefined],
    ['soon', undefined],
  ])('of %j is %s ms', async ([header, wait], { onTestFinished }) => {
    vi.setSystemTime('2026-01-01T00:00:00Z');
    onTestFinished(() => vi.useRealTimers());

    expect((await refusedWith('', refusal(header))).retryAfterMs).toBe(wait);
  });

  test('holds back the next save, beyond the longest backoff', async () => {
    const { chat, server } = openHttp({ savedBy: 'client' });
    let refusedAt = Number.NaN;
    server.once('save', () => {
      refusedAt = performance.now();
      return new Response('', refusal('1'));
    });

    await chat.sendMessage('Hi');

    await saved(chat);
    expect(performance.now() - refusedAt).toBeGreaterThan(990);
  });
});

describe("what the host's code throws", () => {
  const errorWith = (fields) => Object.assign(new Error('No'), fields);

  test.for([
    ['a network error', new TypeError('Failed to fetch'), 'unknown', undefined, 'Failed to fetch'],
    ['a string', 'No', 'unknown', undefined, 'No'],
    ['`status`', errorWith({ status: 401 }), 'auth', 401, 'No'],
    ['`status` as text', errorWith({ status: '503' }), 'transient', 503, 'No'],
    ['`statusCode`', errorWith({ status: 'error', statusCode: 410 }), 'gone', 410, 'No'],
    ['`response.status`', errorWith({ response: { status: 403 } }), 'auth', 403, 'No'],
    ["a database's own `status`", errorWith({ status: 1213 }), 'unknown', undefined, 'No'],
    ['a Response', new Response('', { status: 401 }), 'auth', 401, 'answered 401'],
  ])('is read from %s', async ([, cause, code, status, words]) => {
    const error = await failureOf({ loadMessages: () => Promise.reject(cause) });

    expect(error).toEqual(chatError(code, words));
    expect([error.status, error.cause]).toEqual([status, cause]);
  });

  test('is passed on if it is a ChatError', async () => {
    const own = new ChatError('gone', 'Deleted');

    expect(await failureOf({ fetch: () => Promise.reject(own) })).toBe(own);
  });

  test('means what classifyError says, and reaches the snapshot as the cause', async () => {
    const cause = new Error('Signed out');
    const classifyError = (error) => (error === cause ? 'auth' : undefined);
    const { chat } = openHttp({ fetch: () => Promise.reject(cause), classifyError });

    await chat.sendMessage('Hi');

    expect(chat.getSnapshot().error).toEqual(chatError('auth', 'Signed out'));
    expect(chat.getSnapshot().error.cause).toBe(cause);
  });

  test('is transient from `headers`, as nothing has been sent', async () => {
    const headers = () => Promise.reject(new Error('No token yet'));

    expect(await failureOf({ headers, fetch: expect.unreachable })).toEqual(
      chatError('transient', 'No token yet'),
    );
  });
});
