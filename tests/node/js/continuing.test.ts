// `sendMessage()` with no prompt, after a reply that lacks its end. The server is a double.

import { describe, expect, test, vi } from 'vitest';
import { chatError, loaded, open, row, saved, textOf, texts } from './support/client.ts';
import { anthropicEvents, chatEvents, responsesEvents } from './support/model-apis.ts';
import { scripted } from './support/script.ts';
import { eventStream, opening, wholeReply } from './support/server.ts';

const cutAtLimit = (id, text) => [
  ...wholeReply(id, text).slice(0, -1),
  { type: 'finish', finishReason: 'length' },
];
const HALVES = {
  'reached a token limit': cutAtLimit('r', 'One, '),
  'was interrupted': opening('r', 'One, '),
  failed: [...opening('r', 'One, '), { type: 'error', errorText: 'Overloaded' }],
};

test.each(Object.keys(HALVES))('a reply that %s goes on, as one row', async (ending) => {
  const { server, chat, play, reply } = scripted({ savedBy: 'client' });
  await play(HALVES[ending]);
  await saved(chat);

  const { body } = await play(wholeReply('r', 'two'), null);

  expect(body.messageId).toBe('r');
  const parts = [{ type: 'text', text: 'One, ', state: 'done' }];
  expect(body.messages[1]).toEqual({ id: 'r', role: 'assistant', parts });
  expect(texts(chat)).toEqual(['Hi', 'One, two']);
  expect(reply().outcome).toBe('complete');
  expect(reply().finishReason).toBeUndefined();
  await saved(chat);
  expect(server.rows().map(textOf)).toEqual(['Hi', 'One, two']);
  expect(server.rows()[1].metadata).toBeUndefined();
});

describe("Anthropic's pause_turn", () => {
  const text = (text) => ({ type: 'text', text });
  const search = (id) => ({ type: 'server_tool_use', id, name: 'web_search', input: { q: id } });
  const found = (id) => ({
    type: 'web_search_tool_result',
    tool_use_id: id,
    content: [{ url: id }],
  });
  const FIRST = [{ type: 'thinking', thinking: 'Hm', signature: 's' }, text('One.'), search('a')];
  const SECOND = [found('a'), text(' Two.'), search('b')];
  const LAST = [found('b'), text(' Three.')];
  const paused = (blocks) => anthropicEvents(blocks, 'pause_turn');
  /** The API joins messages of one role that follow each other. */
  const repliedIn = ({ body }) =>
    body.messages.flatMap(({ role, content }) => (role === 'assistant' ? content : []));
  const options = { format: 'anthropic', resumeStream: false, stopTurn: false };

  test('goes on as often as it pauses, also after a reload', async () => {
    const before = scripted(options);
    await before.play(paused(FIRST));
    await saved(before.chat);
    before.client.dispose();
    const { chat, play, reply } = scripted(options);
    await loaded(chat);

    expect(repliedIn(await play(paused(SECOND), null))).toEqual(FIRST);
    expect(reply().rawFinishReason).toBe('pause_turn');
    expect(repliedIn(await play(anthropicEvents(LAST), null))).toEqual([...FIRST, ...SECOND]);

    expect(texts(chat)).toEqual(['Hi', 'HmOne. Two. Three.']);
    expect(reply()).toMatchObject({ outcome: 'complete', finishReason: 'stop' });
    const next = await play(anthropicEvents([text('Bye')]), 'More');
    expect(repliedIn(next)).toEqual([...FIRST, ...SECOND, ...LAST]);
  });

  const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
  const refuse = () => Response.json(overloaded, { status: 529 });
  test.each([
    ['is refused', 'device', refuse],
    ['is refused', 'client', refuse],
    ['fails as it begins', 'device', () => eventStream([paused([])[0], overloaded])],
  ])('keeps its search if an attempt %s (saved by the %s)', async (_, savedBy, answer) => {
    const { server, chat, play, reply } = scripted({ ...options, savedBy });
    await play(paused(FIRST));
    await saved(chat);
    server.once('start', answer);
    await chat.sendMessage();
    expect(chat.getSnapshot().error.message).toContain('Overloaded');
    await saved(chat);
    await chat.refetch();

    expect(repliedIn(await play(anthropicEvents(SECOND.slice(0, 2)), null))).toEqual(FIRST);
    expect(reply().outcome).toBe('complete');
    const next = await play(anthropicEvents([text('Bye')]), 'More');
    expect(repliedIn(next)).toEqual([...FIRST, ...SECOND.slice(0, 2)]);
  });

  test('goes on from `onFinish`', async () => {
    const onFinish = ({ message }) =>
      message.rawFinishReason === 'pause_turn' && chat.sendMessage();
    const { server, chat } = scripted(options, { onFinish });
    const answers = [paused(FIRST), paused(SECOND), anthropicEvents(LAST)];
    server.answers.start = () => eventStream(answers.shift());
    await chat.sendMessage('Hi');
    await expect.poll(() => texts(chat)).toEqual(['Hi', 'HmOne. Two. Three.']);
  });

  test('a prompt in its place keeps all but the search that never ran', async () => {
    const { play } = scripted(options);
    await play(paused(FIRST));
    expect(repliedIn(await play(anthropicEvents([text('Bye')])))).toEqual(FIRST.slice(0, 2));
  });
});

test("a reply that reached Anthropic's token limit goes on", async () => {
  const { chat, play } = scripted({ format: 'anthropic' });
  await play(anthropicEvents([{ type: 'text', text: 'One,' }], 'max_tokens'));
  const { body } = await play(anthropicEvents([{ type: 'text', text: ' two' }]), null);
  expect(body.messages[1].content).toEqual([{ type: 'text', text: 'One,' }]);
  expect(texts(chat)).toEqual(['Hi', 'One, two']);
});

test.each([
  ['openai-chat', chatEvents([{ content: 'One, ' }], 'length')],
  [
    'openai-responses',
    responsesEvents([{ type: 'message', id: 'm', content: [{ text: 'One, ' }] }], {
      status: 'incomplete',
      incomplete_details: { reason: 'max_output_tokens' },
    }),
  ],
])('%s cannot go on, and leaves the reply as it was', async (format, events) => {
  const { server, chat, play, reply } = scripted({ format });
  await play(events);
  await chat.sendMessage();
  expect(server.got('start')).toHaveLength(1);
  expect(reply()).toMatchObject({ outcome: 'complete', finishReason: 'length' });
  expect(chat.getSnapshot().error).toEqual(chatError('invalid-argument', 'nothing to send'));
});

test('a backend that does not say that it can go on is not asked to', async () => {
  const startTurn = vi.fn(() => ({ stream: eventStream(cutAtLimit('r', 'One, ')).body }));
  const { chat } = open({ startTurn });
  await chat.sendMessage('Hi');
  await chat.sendMessage();
  expect(startTurn).toHaveBeenCalledOnce();
  expect(chat.getSnapshot().error).toEqual(chatError('invalid-argument', 'nothing to send'));
});

test('a whole reply has nothing to go on with', async () => {
  const { server, chat, play } = scripted();
  await play(wholeReply('r', 'All'));
  await chat.sendMessage();
  expect(chat.getSnapshot().error).toEqual(chatError('invalid-argument', 'nothing to send'));
  expect(server.got('start')).toHaveLength(1);
});

test('a double click goes on once', async () => {
  const { server, chat, play } = scripted();
  await play(cutAtLimit('r', 'One, '));
  server.answers.start = () => eventStream(wholeReply('r', 'two'));
  await Promise.all([chat.sendMessage(), chat.sendMessage()]);
  expect(texts(chat)).toEqual(['Hi', 'One, two']);
});

test('an attempt that fails leaves half a reply marked, and can be made again', async () => {
  const { server, chat, play, reply } = scripted({ savedBy: 'client' });
  await play(opening('r', 'One, '));
  await saved(chat);
  server.once('start', () => new Response(null, { status: 503 }));
  await chat.sendMessage();
  await saved(chat);
  expect(chat.getSnapshot().error).toEqual(chatError('transient'));
  expect(reply().outcome).not.toBe('complete');
  expect(server.rows()[1].metadata.replykeep.outcome).toBe(reply().outcome);

  await play(wholeReply('r', 'two'), null);
  expect(texts(chat)).toEqual(['Hi', 'One, two']);
});

test("the server's row of a cut reply does not stand in for an attempt that failed", async () => {
  const { server, chat, reply } = scripted({ savedBy: 'server' });
  const store = (text) => (request) => {
    server.rows().splice(0, 2, request.body.messages[0], row('r', 'assistant', text));
    return eventStream(text === 'One, ' ? cutAtLimit('r', text) : wholeReply('r', 'two'));
  };
  server.once('start', store('One, '));
  await chat.sendMessage('Hi');
  await saved(chat);
  server.once('start', () => new Response(null, { status: 503 }));
  await chat.sendMessage();
  await chat.refetch();

  server.once('start', store('One, two'));
  await chat.retry(reply().id);
  await expect.poll(() => texts(chat)).toEqual(['Hi', 'One, two']);
  await saved(chat);
  expect(reply().outcome).toBe('complete');
});

test('a reply that the server has finished meanwhile is shown, and not overwritten', async () => {
  const settings = { backoffMinMs: 60_000, backoffMaxMs: 60_000, maxAttempts: 1 };
  const { server, chat, play, reply } = scripted({ savedBy: 'server' }, { settings });
  await play([...opening('r', 'One, '), { type: 'finish', finishReason: 'interrupted' }]);
  expect(reply().outcome).toBe('interrupted');
  server.rows().push(row(chat.getSnapshot().messages[0].id, 'user', 'Hi'));
  server.rows().push(row('r', 'assistant', 'One, two, three'));

  await chat.sendMessage();

  expect(texts(chat)).toEqual(['Hi', 'One, two, three']);
  expect(reply().outcome).toBe('complete');
  expect(server.got('start')).toHaveLength(1);
});

test('a replay of the turn that was cut is not added to its own text', async () => {
  const { server, chat, play, reply } = scripted();
  await play(opening('r', 'One, '));
  server.once('start', () => new Response(null, { status: 504 }));
  const resumes = server.got('resume').length;
  server.once('resume', () => eventStream(wholeReply('r', 'One, two')));

  await chat.sendMessage();

  expect(server.got('resume').length).toBeGreaterThan(resumes);
  expect(texts(chat)).toEqual(['Hi', 'One, ']);
  expect(reply().outcome).not.toBe('complete');
});

test('a continuation that breaks off is resumed', async () => {
  const { server, chat, play } = scripted();
  await play(opening('r', 'One, '));
  server.once('resume', () => eventStream(wholeReply('r', 'two, three')));
  await play(opening('r', 'two'), null);
  expect(texts(chat)).toEqual(['Hi', 'One, two, three']);
});
