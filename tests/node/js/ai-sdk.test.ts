// Both clients talk to one route made with the real `ai` package. Only the model is scripted.

import {
  AbstractChat,
  createUIMessageStream,
  createUIMessageStreamResponse,
  DefaultChatTransport,
  jsonSchema,
  simulateReadableStream,
  stepCountIs,
  streamText,
  tool,
} from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { expect, test } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { open } from './support/client.ts';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const finish = (unified) => ({ type: 'finish', finishReason: { unified }, usage });
const prose = (kind, ...deltas) => [
  { type: `${kind}-start`, id: kind },
  ...deltas.map((delta) => ({ type: `${kind}-delta`, id: kind, delta })),
  { type: `${kind}-end`, id: kind },
];
const call = (toolCallId, input) => [
  { type: 'tool-input-start', id: toolCallId, toolName: 'weather' },
  { type: 'tool-input-delta', id: toolCallId, delta: input },
  { type: 'tool-input-end', id: toolCallId },
  { type: 'tool-call', toolCallId, toolName: 'weather', input },
];

const STEPS = [
  [
    ...prose('reasoning', 'Look it ', 'up.'),
    ...call('c1', '{"city":"Zürich"}'),
    ...call('c2', '{"city":"Atlantis"}'),
    finish('tool-calls'),
  ],
  [
    ...prose('text', 'It is "sunny" ', '\ud83c', '\udf1e\n\ndata: 21 °C\u2028'),
    { type: 'source', sourceType: 'url', id: 's1', url: 'https://example.com/', title: 'Sky' },
    finish('stop'),
  ],
];

const weather = tool({
  inputSchema: jsonSchema({ type: 'object' }),
  execute: async ({ city }) => (city === 'Zürich' ? { degrees: 21 } : Promise.reject(city)),
});

/** A chat route as a `fetch`. Its bytes come a few at a time, which splits characters. */
function chatRoute() {
  const bodies = [];
  async function fetch(_url, init) {
    bodies.push(JSON.parse(init.body));
    const doStream = STEPS.map((chunks) => ({ stream: simulateReadableStream({ chunks }) }));
    const model = new MockLanguageModelV4({ doStream });
    const result = streamText({
      model,
      prompt: 'Hi',
      tools: { weather },
      stopWhen: stepCountIs(2),
    });
    const stream = createUIMessageStream({
      generateId: () => `r${bodies.length}`,
      execute({ writer }) {
        writer.write({ type: 'start', messageMetadata: { usage: { input: 1 } } });
        writer.write({ type: 'data-job', id: 'j', data: { done: false } });
        writer.write({ type: 'data-toast', data: 'Hello', transient: true });
        writer.write({ type: 'data-job', id: 'j', data: { done: true } });
        const messageMetadata = () => ({ usage: { output: 2 } });
        writer.merge(
          result.toUIMessageStream({ sendStart: false, sendSources: true, messageMetadata }),
        );
      },
    });
    const response = createUIMessageStreamResponse({ stream });
    const pieces = new TransformStream({
      transform(bytes, controller) {
        for (let at = 0; at < bytes.length; at += 3) controller.enqueue(bytes.subarray(at, at + 3));
      },
    });
    return new Response(response.body.pipeThrough(pieces), response);
  }
  return { bodies, fetch };
}

class SdkChat extends AbstractChat {
  constructor(options) {
    const state = {
      status: 'ready',
      messages: [],
      pushMessage: (message) => void state.messages.push(message),
      popMessage: () => void state.messages.pop(),
      replaceMessage: (index, message) => void state.messages.splice(index, 1, message),
      snapshot: structuredClone,
    };
    super({ id: 't1', transport: new DefaultChatTransport(options), state });
  }
}

const asJson = (value) => JSON.parse(JSON.stringify(value));
const contentOf = ({ serverId, outcome, save, version, finishReason, ...rest }) => rest;
const withoutTurnId = ({ turnId, ...rest }) => rest;

/** Does `act` with each client, and gives what each sent and shows. */
async function withBoth(act, options = {}) {
  const [ourRoute, theirRoute] = [chatRoute(), chatRoute()];
  const { chat } = open(httpBackend({ ...options, fetch: ourRoute.fetch }));
  const sdk = new SdkChat({ ...options, fetch: theirRoute.fetch });
  await act(chat);
  await act(sdk);
  expect([chat.getSnapshot().error, sdk.error]).toEqual([undefined, undefined]);
  const shown = chat.getSnapshot().messages.map(contentOf);
  return {
    ours: { shown, sent: ourRoute.bodies.map(withoutTurnId) },
    theirs: { shown: asJson(sdk.messages), sent: theirRoute.bodies.map(withoutTurnId) },
  };
}

const prompt = (id) => ({ id, role: 'user', parts: [{ type: 'text', text: `Prompt ${id}` }] });

test("a reply with reasoning, tools, data and sources is the SDK's own message", async () => {
  const { ours, theirs } = await withBoth((chat) => chat.sendMessage(prompt('p1')));

  expect(ours.shown).toEqual(theirs.shown);
  const types =
    'data-job step-start reasoning tool-weather tool-weather step-start text source-url';
  expect(ours.shown[1].parts.map(({ type }) => type).join(' ')).toBe(types);
});

test("sends and regenerations post the SDK's own bodies, plus turnId", async () => {
  const { ours, theirs } = await withBoth(
    async (chat) => {
      await chat.sendMessage({ ...prompt('p1'), metadata: { from: 'web' }, createdAt: 'today' });
      await chat.sendMessage(prompt('p2'), { body: { model: 'large' } });
      await chat.regenerate();
      await chat.regenerate({ messageId: 'r1' });
    },
    { body: { model: 'small', user: 7 } },
  );

  // As older releases of its client do, we post reasoning without the id that Pydantic AI refuses.
  const parts = theirs.sent.flatMap(({ messages }) => messages).flatMap(({ parts }) => parts);
  for (const part of parts) if (part.type === 'reasoning') delete part.id;

  expect(ours.sent).toHaveLength(4);
  expect(ours).toEqual(theirs);
});

test('text and files make the same parts', async () => {
  const files = [{ type: 'file', mediaType: 'text/plain', url: 'data:,Hi', filename: 'a.txt' }];
  const { ours, theirs } = await withBoth((chat) => chat.sendMessage({ text: 'See', files }));

  expect(ours.sent[0].messages[0].parts).toEqual(theirs.sent[0].messages[0].parts);
});

test('prepareSendMessagesRequest is told the same, plus turnId', async () => {
  const turn = { body: { b: 2 }, headers: { 'X-Turn': 't' }, metadata: { from: 'button' } };
  const { ours, theirs } = await withBoth((chat) => chat.sendMessage(prompt('p1'), turn), {
    body: { a: 1 },
    headers: { 'X-Key': 'k' },
    credentials: 'include',
    prepareSendMessagesRequest: (request) => ({ body: request }),
  });

  expect(ours.sent).toEqual(theirs.sent);
  expect(ours.sent[0].requestMetadata).toEqual(turn.metadata);
});
