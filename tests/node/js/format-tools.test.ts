// A whole tool turn in each format but the AI SDK's. The servers are doubles; AG-UI's schema is real.

import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { expect, test, vi } from 'vitest';
import { lastAssistantMessageIsCompleteWithToolCalls } from '../../../js/index.ts';
import { openHttp, saved, texts } from './support/client.ts';
import { eventStream } from './support/server.ts';

const INPUT = '{"n":1}';

const chatCompletion = (id, delta, finish_reason) => [
  { id, object: 'chat.completion.chunk', choices: [{ index: 0, delta }] },
  { id, object: 'chat.completion.chunk', choices: [{ index: 0, delta: {}, finish_reason }] },
];

const message = (id, content_block, delta, stop_reason) => [
  { type: 'message_start', message: { id, role: 'assistant', content: [] } },
  { type: 'content_block_start', index: 0, content_block },
  { type: 'content_block_delta', index: 0, delta },
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason } },
  { type: 'message_stop' },
];

const response = (id, begun, delta, item) => [
  { type: 'response.created', response: { id } },
  { type: 'response.output_item.added', output_index: 0, item: { ...item, ...begun } },
  { ...delta, item_id: item.id, output_index: 0, content_index: 0 },
  { type: 'response.output_item.done', output_index: 0, item },
  { type: 'response.completed', response: { id, status: 'completed', output: [item] } },
];

const run = (runId, ...events) => [
  { type: 'RUN_STARTED', threadId: 't1', runId },
  ...events,
  { type: 'RUN_FINISHED', threadId: 't1', runId },
];

const toolCall = {
  index: 0,
  id: 'c1',
  type: 'function',
  function: { name: 'x', arguments: INPUT },
};

const FORMATS = {
  'openai-chat': {
    asks: chatCompletion('a', { tool_calls: [toolCall] }, 'tool_calls'),
    ends: chatCompletion('b', { content: 'Done' }, 'stop'),
    lastOf: (body) => body.messages.at(-1),
    result: { role: 'tool', tool_call_id: 'c1', content: 'Noon' },
  },
  anthropic: {
    asks: message(
      'a',
      { type: 'tool_use', id: 'c1', name: 'x', input: {} },
      { type: 'input_json_delta', partial_json: INPUT },
      'tool_use',
    ),
    ends: message(
      'b',
      { type: 'text', text: '' },
      { type: 'text_delta', text: 'Done' },
      'end_turn',
    ),
    lastOf: (body) => body.messages.at(-1).content[0],
    result: { type: 'tool_result', tool_use_id: 'c1', content: 'Noon' },
  },
  'openai-responses': {
    asks: response(
      'a',
      { arguments: '' },
      { type: 'response.function_call_arguments.delta', delta: INPUT },
      { type: 'function_call', id: 'fc', call_id: 'c1', name: 'x', arguments: INPUT },
    ),
    ends: response(
      'b',
      { content: [] },
      { type: 'response.output_text.delta', delta: 'Done' },
      { type: 'message', id: 'm', content: [{ type: 'output_text', text: 'Done' }] },
    ),
    lastOf: (body) => body.input.at(-1),
    result: { type: 'function_call_output', call_id: 'c1', output: 'Noon' },
  },
  'ag-ui': {
    asks: run(
      'a',
      { type: 'TOOL_CALL_START', toolCallId: 'c1', toolCallName: 'x', parentMessageId: 'm1' },
      { type: 'TOOL_CALL_ARGS', toolCallId: 'c1', delta: INPUT },
      { type: 'TOOL_CALL_END', toolCallId: 'c1' },
    ),
    ends: run(
      'b',
      { type: 'TEXT_MESSAGE_START', messageId: 'm2', role: 'assistant' },
      { type: 'TEXT_MESSAGE_CONTENT', messageId: 'm2', delta: 'Done' },
      { type: 'TEXT_MESSAGE_END', messageId: 'm2' },
    ),
    lastOf: (body) => RunAgentInputSchema.parse(body).messages.at(-1),
    result: { id: expect.any(String), role: 'tool', toolCallId: 'c1', content: 'Noon' },
  },
};

test.for(Object.entries(FORMATS))(
  '%s: each step runs its call once, and all of them are one reply',
  async ([format, { asks, ends, lastOf, result }]) => {
    const onToolCall = vi.fn(({ toolCall: { toolCallId } }) =>
      chat.addToolOutput({ toolCallId, output: 'Noon' }),
    );
    const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithToolCalls;
    const { chat, server } = openHttp({ format }, { onToolCall, sendAutomaticallyWhen });
    // Some servers use a call's id again in the next step.
    const streams = [asks, asks, ends];
    server.answers.start = () => eventStream(streams.shift());

    chat.sendMessage('When?');

    await expect.poll(() => texts(chat)).toEqual(['When?', 'Done']);
    await saved(chat);
    const call = { toolCallId: 'c1', toolName: 'x', input: { n: 1 } };
    expect(onToolCall.mock.calls).toMatchObject([[{ toolCall: call }], [{ toolCall: call }]]);
    const [, ...continuations] = server.got('start').map(({ body }) => lastOf(body));
    expect(continuations).toEqual([result, result]);
    const { outcome, parts } = chat.getSnapshot().messages[1];
    expect([outcome, parts.filter(({ output }) => output).length]).toEqual(['complete', 2]);
  },
);
