// The transports are the real ones of `ai` 7, and one of our own. The server is a double.

import { DefaultChatTransport, TextStreamChatTransport } from 'ai';
import { describe, expect, test, vi } from 'vitest';
import { transportBackend } from '../../../js/frameworks/ai-sdk/index.ts';
import { chatError, open, saved, states, texts, thrownBy } from './support/client.ts';
import { eventStream, fakeServer, opening, wholeReply } from './support/server.ts';

function stock(transportOptions = {}, options = {}, clientOptions = {}) {
  const server = fakeServer({ stores: true });
  const transport = new DefaultChatTransport({ fetch: server.fetch, ...transportOptions });
  const loadMessages = ({ threadId }) => server.rows(threadId);
  return {
    server,
    ...open(transportBackend(transport, { loadMessages, ...options }), clientOptions),
  };
}

/** A transport with no HTTP in it. */
function own(sendMessages, options) {
  const transport = {
    sendMessages: vi.fn(sendMessages),
    reconnectToStream: vi.fn(async () => null),
  };
  return { transport, ...open(transportBackend(transport, options)) };
}

const last = (chat) => chat.getSnapshot().messages.at(-1);

describe("the SDK's own transport", () => {
  test('makes the request, with its options and those of the turn', async () => {
    const { server, chat } = stock({
      headers: async () => ({ a: '1' }),
      body: async () => ({ x: 1 }),
    });
    await chat.sendMessage({ id: 'p', text: 'Hi' }, { headers: { b: '2' }, body: { y: 2 } });
    await saved(chat);

    const [{ headers, body }] = server.got('start');
    expect(headers).toMatchObject({ a: '1', b: '2' });
    const messages = [{ id: 'p', role: 'user', parts: [{ type: 'text', text: 'Hi' }] }];
    expect(body).toEqual({ id: 't1', messages, trigger: 'submit-message', x: 1, y: 2 });
    expect(texts(chat)).toEqual(['Hi', 'Reply 1']);
  });

  test('resumes a stream that has broken off', async () => {
    const { server, chat } = stock();
    server.once('start', () => {
      server.answers.resume = () => eventStream(wholeReply('r', 'Half and whole'));
      return eventStream(opening('r', 'Half'));
    });
    await chat.sendMessage('Hi');
    expect([texts(chat), last(chat).outcome]).toEqual([['Hi', 'Half and whole'], 'complete']);
  });

  test('ends a reply at [DONE], which it would hide', async () => {
    const { server, chat } = stock();
    const events = wholeReply('r', 'Whole').slice(0, -1).map(JSON.stringify).concat('[DONE]');
    server.once('start', () => new Response(events.map((it) => `data: ${it}\n\n`).join('')));
    await chat.sendMessage('Hi');
    expect(last(chat).outcome).toBe('complete');
  });

  test('has its credentials renewed after a 401', async () => {
    const renewAuth = vi.fn();
    const { server, chat } = stock({}, {}, { renewAuth });
    server.once('start', () => new Response('Expired', { status: 401 }));
    await chat.sendMessage('Hi');
    expect([texts(chat), renewAuth.mock.calls.length]).toEqual([['Hi', 'Reply 1'], 1]);
  });

  test('cuts the thread before an edit, and saves what the server has lost', async () => {
    const truncate = vi.fn(() => void server.rows().splice(0));
    const saveMessage = ({ message }) => void server.rows().push(message);
    const { server, chat } = stock(
      {},
      { truncate, saveMessage, savedBy: 'both', freshReads: true },
    );
    await chat.sendMessage({ id: 'p', text: 'Hi' });
    await saved(chat);
    server.once('start', ({ body }) => {
      server.rows().push(body.messages[0]);
      return eventStream(wholeReply('lost', 'Again'));
    });
    await chat.sendMessage({ messageId: 'p', text: 'Ho' });
    await saved(chat);
    expect(truncate).toHaveBeenCalledOnce();
    expect(server.rows().map(({ parts }) => parts[0].text)).toEqual(['Ho', 'Again']);
  });

  test('shares its threads with an httpBackend of the same route', () => {
    expect(transportBackend(new DefaultChatTransport({ api: '/chat?a=1' })).name).toBe('/chat');
  });
});

describe('any other transport', () => {
  test('reads its own protocol', async () => {
    const fetch = async (_, { method }) =>
      method === 'POST' ? new Response('Plain') : new Response(null, { status: 204 });
    const { chat } = open(transportBackend(new TextStreamChatTransport({ fetch })));
    await chat.sendMessage('Hi');
    await saved(chat);
    expect([texts(chat), last(chat).outcome]).toEqual([['Hi', 'Plain'], 'complete']);
  });

  test('is aborted by a stop, and the text so far stays', async () => {
    const start = (output) => opening('r', 'Half').map((chunk) => output.enqueue(chunk));
    const { transport, chat } = own(async () => new ReadableStream({ start }));
    chat.sendMessage('Hi', { metadata: { a: 1 } });
    await expect.poll(() => texts(chat)).toEqual(['Hi', 'Half']);
    await chat.stop();
    const [[request]] = transport.sendMessages.mock.calls;
    expect(request).toMatchObject({ chatId: 't1', metadata: { a: 1 } });
    await expect.poll(() => request.abortSignal.aborted).toBe(true);
    expect([texts(chat), last(chat).outcome]).toEqual([['Hi', 'Half'], 'stopped']);
  });

  test('leaves a reply interrupted if its stream ends with no finish', async () => {
    const { chat } = own(async () => ReadableStream.from(opening('r', 'Half')));
    await chat.sendMessage('Hi');
    expect([texts(chat), last(chat).outcome]).toEqual([['Hi', 'Half'], 'interrupted']);
  });

  test.each([
    ['permanent', Object.assign(new Error('No'), { statusCode: 400 }), undefined],
    ['unknown', new Error('No'), undefined],
    ['transient', new Error('No'), () => 'transient'],
  ])(
    "has its error taken as '%s', and the prompt is sent once",
    async (code, error, classifyError) => {
      const { transport, chat } = own(() => Promise.reject(error), { classifyError });
      await chat.sendMessage('Hi');
      expect(chat.getSnapshot().error).toMatchObject({ code, cause: error });
      expect([states(chat), transport.sendMessages.mock.calls.length]).toEqual([['unsaved'], 1]);
    },
  );
});

test.each([
  [undefined, {}, 'it takes a transport'],
  [{ api: '/api/chat' }, {}, 'it takes a transport'],
  [new DefaultChatTransport(), { api: '/x' }, "there is no option 'api'"],
  [new DefaultChatTransport(), { savedBy: 'both' }, 'needs loadMessages'],
])('a bad set-up is refused: %j, %j', (transport, options, words) => {
  const error = thrownBy(() => transportBackend(transport, options));
  expect(error).toEqual(chatError('invalid-option', words));
});
