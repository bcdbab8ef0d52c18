import { describe, expect, test, vi } from 'vitest';
import { ChatError, createChatClient, httpBackend } from '../../../js/index.ts';
import {
  chatError,
  loaded,
  open,
  openHttp,
  row,
  saved,
  texts,
  thrownBy,
} from './support/client.ts';
import { htmlPage } from './support/server.ts';

const backend = httpBackend();
const none = () => null;
const file = { type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,AAAA' };

describe('setting up throws', () => {
  test.for([
    [undefined, 'expected an object'],
    [{}, "'backend' must be an object"],
    [{ backend: httpBackend }, 'but is a function'],
    [{ backend: { api: '/api/chat' } }, 'Did you mean to pass httpBackend'],
    [{ backend, acount: 'a' }, "no option 'acount'"],
    [{ backend, settings: { maxRetries: 3 } }, "no option 'maxRetries'"],
    [{ backend, settings: { silenceMs: '45000' } }, "but is '45000'"],
    [{ backend, settings: { maxAttempts: Infinity } }, 'but is Infinity'],
    [{ backend: { startTurn: none, facts: { savedBy: { prompts: 'client' } } } }, "'replies'"],
  ])('createChatClient(%o)', ([options, words]) => {
    const error = thrownBy(() => createChatClient(options && { account: false, ...options }));

    expect(error).toBeInstanceOf(ChatError);
    expect(error).toEqual(chatError('invalid-option', words));
  });

  test.for([
    {},
    ...[undefined, null, '', ' ', true, Number.NaN, {}].map((account) => ({ account })),
  ])('a client that names no account: %o', (options) => {
    const error = thrownBy(() => createChatClient({ backend, ...options }));

    expect(error).toEqual(chatError('invalid-option', "'account' must be"));
    expect(error.message).toMatch(/logged-in user.*false if the app has no logins.*next user/);
  });

  test.for([
    ['/api/chat', 'expected an object'],
    [{ url: '/api/chat' }, "no option 'url'"],
    [{ api: '' }, "'api' must be"],
    [{ savedBy: 'Server' }, "'server' or 'both', but is 'Server'"],
    [{ credentials: true }, "'credentials' must be"],
    [{ format: 'sse' }, "'format' must be 'ai-sdk'"],
    [{ body: '{}' }, "'body' must be"],
    [{ loadMessages: '/api/history' }, "'loadMessages' must be a function"],
    [{ savedBy: 'both', loadMessages: none }, "'both' needs saveMessage"],
    [{ savedBy: 'client', saveMessage: false }, "'client' needs saveMessage"],
    [{ savedBy: 'device', loadMessages: none }, 'loadMessages needs a savedBy'],
    [{ saveMessage: none }, 'saveMessage needs a savedBy'],
    [{ deleteThread: none }, 'deleteThread needs a savedBy'],
  ])('httpBackend(%o)', ([options, words]) => {
    const error = thrownBy(() =>
      createChatClient({ account: false, backend: httpBackend(options) }),
    );

    expect(error).toEqual(chatError('invalid-option', words));
  });

  test.for(['', '  ', undefined, null, 1.5, Number.NaN, { id: 1 }, '\ud83d'])(
    'thread(%o)',
    (id) => {
      const error = thrownBy(() => open(backend).client.thread(id));

      expect(error).toEqual(chatError('invalid-argument', 'A thread id must be'));
    },
  );

  test('a misspelt event, or a listener that is no function', () => {
    const { client, chat } = open(backend);
    const notListener = chatError('invalid-argument', 'A listener must be a function');

    expect(thrownBy(() => client.on('finish', none))).toEqual(
      chatError('invalid-argument', "no event 'finish'"),
    );
    expect(thrownBy(() => client.on('error'))).toEqual(notListener);
    expect(thrownBy(() => chat.subscribe({ next: none }))).toEqual(notListener);
  });
});

describe('a bad call resolves, names its cause, and sends nothing', () => {
  const circular = {};
  circular.self = circular;

  test.for([
    ['sendMessage', [], 'nothing to send'],
    ['sendMessage', [42], 'not 42'],
    ['sendMessage', [' \n'], 'empty'],
    ['sendMessage', [{ role: 'user', content: 'Hi' }], 'but got { role, content }'],
    ['sendMessage', [{ text: 42 }], '`text` as a string'],
    ['sendMessage', [{ text: 'Hi', id: '' }], 'A message id must be'],
    ['sendMessage', [{ text: 'Hi', id: 'r1' }], 'already has a message'],
    ['sendMessage', [{ text: 'Hi', role: 'assistant' }], "the role 'assistant'"],
    ['sendMessage', [{ text: 'Hi', messageId: 'p1' }], "no message with the id 'p1'"],
    ['sendMessage', [{ text: 'Hi', messageId: 'r1' }], 'Only a prompt'],
    ['sendMessage', [{ text: 'Hi', body: {} }], "no field 'body'"],
    ['sendMessage', [{ text: 'Hi', parts: [file] }], 'not both'],
    ['sendMessage', [{ files: [file], parts: [file] }], 'not both'],
    ['sendMessage', [{ text: 'Hi', files: file }], 'FileList'],
    ['sendMessage', [{ files: ['a.png'] }], 'FileList'],
    ['sendMessage', [{ parts: ['Hi'] }], 'a part is not an object'],
    ['sendMessage', [{ text: 'Hi', metadata: circular }], 'circular'],
    ['sendMessage', ['Hi', { model: 'small' }], "no option 'model'"],
    ['sendMessage', ['Hi', { body: new FormData() }], '`body` must be a plain object'],
    ['regenerate', ['r1'], 'expected an object'],
    ['regenerate', [{ messageId: '' }], 'messageId must be'],
    ['addToolOutput', [], 'expected an object'],
    ['addToolOutput', [{ output: 1 }], 'toolCallId'],
    ['addToolOutput', [{ toolCallId: 'c', result: 1 }], "no option 'result'"],
    ['addToolOutput', [{ toolCallId: 'c', state: 'output-error' }], 'errorText'],
    ['addToolOutput', [{ toolCallId: 'c', output: 1n }], 'BigInt'],
    ['addToolOutput', [{ toolCallId: 'c', options: { model: 1 } }], "no option 'model'"],
    ['addToolApprovalResponse', [{ id: 'a', approved: 'yes' }], 'true or false'],
    ['addToolApprovalResponse', [{ id: 'a', approved: true }], 'not in this thread'],
    ['switchVersion', ['r1', 1], 'no version 1'],
    ['switchVersion', ['r1', -1], 'not valid'],
    ['switchVersion', ['r1'], 'not valid'],
    ['setTitle', [null], 'not valid'],
    ['retry', [], 'messageId must be'],
    ['discard', ['r9'], "no message with the id 'r9'"],
    ['backfill', [[{ prompt: 'Hi' }]], 'reply'],
    ['backfill', [{ prompt: 'Hi', reply: 'Hello' }], 'an array of'],
  ])('%s with %o', async ([method, args, words]) => {
    const { chat, server } = openHttp();
    await chat.sendMessage('Hi');

    await chat[method](...args);

    expect(chat.getSnapshot().error).toEqual(chatError(expect.stringMatching(/^invalid-/), words));
    expect([texts(chat), chat.getSnapshot().status]).toEqual([['Hi', 'Reply 1'], 'ready']);
    expect(server.got('start')).toHaveLength(1);
  });

  test.for([
    [async () => ({}), 'cannot be asynchronous'],
    [() => '{"model":"small"}', '`body` must be a plain object'],
  ])('a `body` function of the wrong kind: %#', async ([body, words]) => {
    const { chat, server } = openHttp({ body });

    await chat.sendMessage('Hi');

    expect(chat.getSnapshot().error).toEqual(chatError('invalid-argument', words));
    expect(server.requests).toEqual([]);
  });
});

describe('a bad answer names its cause, and loses nothing', () => {
  const events = (text) => new Response(text, { headers: { 'content-type': 'text/event-stream' } });

  test.for([
    ['an HTML page', () => htmlPage('Sign in'), 'an HTML page: Sign in'],
    ['no body', () => new Response(null, { status: 204 }), 'but gave nothing'],
    ['JSON', () => Response.json({ answer: 'Hello' }), '{"answer":"Hello"}'],
    ['plain text', () => new Response('Hello there'), 'Hello there'],
    ['malformed JSON', () => events('data: {"type":\n\n'), '{"type":'],
  ])('%s in place of a stream', async ([, answer, words]) => {
    const { chat, server } = openHttp();
    server.answers.start = answer;

    await chat.sendMessage('Hi');

    expect(chat.getSnapshot().error).toEqual(chatError('invalid-response', words));
    expect([texts(chat), chat.getSnapshot().status]).toEqual([['Hi'], 'error']);
    expect(server.got('start')).toHaveLength(1);
  });

  test.for([
    ['an HTML page', () => htmlPage('Sign in'), 'an HTML page: Sign in'],
    ['an empty body', () => new Response(''), 'but gave nothing'],
    ['malformed JSON', () => new Response('{"messages":['), 'malformed JSON'],
    ['another envelope', () => Response.json({ chats: [] }), 'neither an array'],
    ['a row with no id', () => Response.json([{ role: 'user', parts: [] }]), 'Row 0'],
    ['a row with a strange role', () => Response.json([row('a', 'bot', 'Hi')]), '`role`'],
  ])('%s in place of a history', async ([, answer, words]) => {
    const { chat, server } = openHttp({ savedBy: 'both' });
    await chat.sendMessage('Hi');
    await saved(chat);
    const { load } = server.answers;
    server.answers.load = answer;

    await chat.refetch();

    expect(chat.getSnapshot().error).toEqual(chatError('invalid-response', words));
    expect(texts(chat)).toEqual(['Hi', 'Reply 1']);
    server.answers.load = load;
    await chat.refetch();
    expect(chat.getSnapshot().error).toBeUndefined();
  });
});

describe('a backend of its own', () => {
  test('that returns a bare stream is told how to return it', async () => {
    const { chat } = open({ startTurn: () => new ReadableStream() });

    await chat.sendMessage('Hi');

    expect(chat.getSnapshot().error).toEqual(chatError('invalid-response', 'as { stream }'));
  });

  test('that pushes a malformed event is told so, and the client goes on', async () => {
    const connect = vi.fn(() => none);
    const { chat } = open({ startTurn: none, connect });
    await loaded(chat);
    const [sink] = connect.mock.calls[0];
    const push = (events) => sink.events({ threadId: 't1', turnKey: 1, unprompted: true, events });

    expect(thrownBy(() => push('Hello'))).toEqual(chatError('invalid-argument', 'push'));
    push([{ type: 'text-delta', delta: 'Hello' }, { type: 'finish' }]);

    await expect.poll(() => texts(chat)).toEqual(['Hello']);
  });

  test.for([
    ['throws', () => JSON.parse('No socket'), 'No socket'],
    ['is asynchronous', async () => none, 'connect must return a function'],
  ])('whose connect %s fails the client, which then calls nothing', async ([, connect, words]) => {
    const loadMessages = vi.fn(none);
    const facts = { savedBy: 'server' };
    const { client, chat } = open({ facts, startTurn: none, loadMessages, connect });

    await chat.sendMessage('Hi');
    // A healthy client gets through the same steps, so by now this one would have too.
    await loaded(openHttp({ savedBy: 'server' }).chat);

    await expect(client.ready).rejects.toEqual(chatError('invalid-option', words));
    expect(texts(chat)).toEqual(['Hi']);
    expect(loadMessages).not.toHaveBeenCalled();
  });
});
