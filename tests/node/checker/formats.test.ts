// Routes that take only a POST: the `ai` package's own, and one in each other format.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  convertToModelMessages,
  pipeUIMessageStreamToResponse,
  simulateReadableStream,
  streamText,
  toUIMessageStream,
} from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { assertStatuses, check, SIDE_BY_SIDE } from './command.ts';
import { openStream, serve, status, WORD_MS } from './small-server.ts';

function modelSaying(word: () => string) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const chunks = () => [
    { type: 'text-start', id: '0' },
    ...Array.from({ length: 30 }, () => ({ type: 'text-delta', id: '0', delta: `${word()} ` })),
    { type: 'text-end', id: '0' },
    { type: 'finish', finishReason: { unified: 'stop' }, usage },
  ];
  return new MockLanguageModelV4({
    doStream: async () => ({
      stream: simulateReadableStream({ chunks: chunks(), chunkDelayInMs: WORD_MS }),
    }),
  });
}

describe('an unchanged route of the ai package', SIDE_BY_SIDE, () => {
  let count = 0;
  const models = { varies: () => String(count++), 'never varies': () => 'same' };
  for (const [habit, word] of Object.entries(models)) {
    test(`passes nothing and fails nothing, with a model that ${habit}`, async (t) => {
      const model = modelSaying(word);
      const { api } = await serve(t, {
        async start({ body, response }) {
          const { stream } = streamText({
            model,
            messages: await convertToModelMessages(body.messages),
          });
          await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream }) });
        },
      });
      const report = await check(api);

      assertStatuses(report, { 'turn-id': 'warning' }, 'not-applicable');
      assert.deepEqual(report.options, { savedBy: 'device', resumeStream: false, stopTurn: false });
    });
  }
});

const FORMATS = {
  'ag-ui': {
    promptOf: (body) => [body.forwardedProps.model, body.messages[0].content],
    events: [
      { type: 'RUN_STARTED' },
      { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'Hello' },
      { type: 'RUN_FINISHED' },
    ],
  },
  'openai-chat': {
    promptOf: (body) => [body.model, body.messages[0].content],
    events: [{ id: 'm', choices: [{ delta: { content: 'Hello' }, finish_reason: 'stop' }] }],
  },
  'openai-responses': {
    promptOf: (body) => [body.model, body.input[0].content],
    events: [
      { type: 'response.created', response: { id: 'm' } },
      { type: 'response.output_text.delta', item_id: 'i', content_index: 0, delta: 'Hello' },
      { type: 'response.completed', response: { id: 'm' } },
    ],
  },
  anthropic: {
    promptOf: (body) => [body.model, body.messages[0].content],
    events: [
      { type: 'message_start', message: { id: 'm' } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hello' } },
      { type: 'message_stop' },
    ],
  },
};

describe('--format', SIDE_BY_SIDE, () => {
  for (const [format, { promptOf, events }] of Object.entries(FORMATS)) {
    test(`${format} is asked and read in its own way`, async (t) => {
      const start = ({ response }) => openStream(response, ...events).end();
      const { api, requests } = await serve(t, { start, other: status(405) });
      const flags = ['--format', format, '--body', '{"model":"small"}', '--prompt', 'Hi'];
      const report = await check(api, ...flags);

      assertStatuses(report, {}, 'not-applicable');
      assert.equal(report.options.format, format);
      const { body } = requests.find(({ route }) => route === 'start');
      assert.deepEqual(promptOf(body), ['small', 'Hi']);
    });
  }
});

describe('a route that streams plain text', SIDE_BY_SIDE, () => {
  const start = ({ response }) => response.writeHead(200).end(`Hello ${crypto.randomUUID()}`);

  test('is read with --format text', async (t) => {
    const { api } = await serve(t, { start, other: status(405) });
    const report = await check(api, '--format', 'text');

    assertStatuses(report, { 'turn-id': 'warning' }, 'not-applicable');
    assert.equal(report.options.format, 'text');
  });

  test('is otherwise told of that flag', async (t) => {
    const { api } = await serve(t, { start, other: status(405) });
    assert.match(JSON.stringify(await check(api)), /Use --format text/);
  });
});
