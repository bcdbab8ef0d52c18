// What goes back to Anthropic's Messages API, and which of its calls run.

import { expect, test, vi } from 'vitest';
import { lastAssistantMessageIsCompleteWithToolCalls } from '../../../js/index.ts';
import { row } from './support/client.ts';
import { anthropicEvents, converse, PROMPT, replyTo, requestFor } from './support/model-apis.ts';

const text = (text) => ({ type: 'text', text });
const thinking = (signature) => ({ type: 'thinking', thinking: 'Hm', signature });
const use = (id, fields = {}) => ({ type: 'tool_use', id, name: 'x', input: { n: 1 }, ...fields });
const search = (id) => ({ type: 'server_tool_use', id, name: 'web_search', input: { query: id } });
const found = (tool_use_id, content: unknown = [{ url: tool_use_id }]) => {
  return { type: 'web_search_tool_result', tool_use_id, content };
};
const FALLBACK = { type: 'fallback', from: { model: 'a' }, to: { model: 'b' } };
const CITATION = { type: 'page_location', cited_text: 'A', document_title: 'Doc' };
const callsOf = (reply) => reply.parts.filter(({ toolCallId }) => toolCallId);
const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithToolCalls;

async function sentBack(blocks) {
  const reply = await replyTo('anthropic', anthropicEvents(blocks));
  return (await requestFor('anthropic', [PROMPT, reply, PROMPT])).messages[1].content;
}

test.each([
  ['an unknown block', [text('A'), { type: 'novelty', value: [1, null] }, text('B')]],
  ['a compaction', [{ type: 'compaction', content: 'So far', encrypted_content: 'e' }, text('A')]],
  ['parallel searches', [search('a'), search('b'), found('a'), found('b'), text('A')]],
  ['text between a search and its result', [search('a'), text('A'), found('a')]],
  ['blank text between thinking', [thinking('a'), text('\n\n'), thinking('b'), text('A')]],
  ['citations', [{ ...text('A'), citations: [CITATION, CITATION] }, text('B')]],
])('a reply with %s goes back as it came', async (_, blocks) => {
  expect(await sentBack(blocks)).toEqual(blocks);
});

test('an unknown block is a custom part', async () => {
  const block = { type: 'novelty' };
  const { parts } = await replyTo('anthropic', anthropicEvents([block]));
  const providerMetadata = { anthropic: { item: block } };
  expect(parts[1]).toEqual({ type: 'custom', kind: 'anthropic.block', providerMetadata });
});

test('a citation goes back without the field that a request may not have', async () => {
  const [{ citations }] = await sentBack([
    { ...text('A'), citations: [{ ...CITATION, file_id: null }] },
  ]);
  expect(citations).toEqual([CITATION]);
});

test.each([
  found('a', { type: 'web_search_tool_result_error', error_code: 'max_uses_exceeded' }),
  { type: 'mcp_tool_result', tool_use_id: 'a', is_error: true, content: 'max_uses_exceeded' },
])('a failed $type is an error, and goes back as it came', async (result) => {
  const blocks = [search('a'), result];
  const [call] = callsOf(await replyTo('anthropic', anthropicEvents(blocks)));
  expect([call.state, call.output]).toEqual(['output-error', undefined]);
  expect(call.errorText).toContain('max_uses_exceeded');
  expect(await sentBack(blocks)).toEqual(blocks);
});

const cutCall = anthropicEvents([text('A'), use('a')], 'max_tokens');
Object.assign(cutCall.at(-3), { incomplete: true });

test.each([
  ['a refusal', anthropicEvents([text('A'), use('a')], 'refusal')],
  ['a failed schema', anthropicEvents([text('A'), use('a')], 'schema_enforcement_failed')],
  ['an incomplete block', cutCall],
])('after %s a call neither runs, nor starts a turn, nor goes back', async (_, events) => {
  const onToolCall = vi.fn();
  const answers = [events, anthropicEvents([text('B')])];
  const { send, requests } = converse('anthropic', answers, { onToolCall, sendAutomaticallyWhen });
  expect(callsOf(await send('Hi'))).toMatchObject([{ state: 'output-error' }]);
  await send('More');

  expect(onToolCall).not.toHaveBeenCalled();
  expect(requests[1].messages.map(({ content }) => content)).toEqual(['Hi', [text('A')], 'More']);
});

test('a fallback keeps its place, and what the first model thought or called is dropped', async () => {
  const after = [FALLBACK, thinking('b'), use('b')];
  const events = anthropicEvents([thinking('a'), text('A'), use('a'), ...after], 'tool_use');
  const onToolCall = vi.fn();
  const reply = await converse('anthropic', [events], { onToolCall }).send('Hi');

  await expect
    .poll(() => onToolCall.mock.calls)
    .toMatchObject([[{ toolCall: { toolCallId: 'b' } }]]);
  const { messages } = await requestFor('anthropic', [PROMPT, reply]);
  expect(messages[1].content).toEqual([text('A'), ...after]);
  expect(messages[2].content).toMatchObject([{ tool_use_id: 'b' }]);
});

const code = { type: 'server_tool_use', id: 's', name: 'code_execution', input: { code: 'x()' } };
const caller = { type: 'code_execution_20250825', tool_id: 's' };
const container = { id: 'box' };
const started = anthropicEvents([code, use('a', { caller })], 'tool_use', { container });

test("the server's code gets each result, in its container", async () => {
  const message = { id: 'm', content: [use('b', { caller })], container, stop_reason: 'tool_use' };
  const ran = { type: 'code_execution_tool_result', tool_use_id: 's', content: { stdout: '2' } };
  const answers = [
    started,
    [{ type: 'message_start', message }, { type: 'message_stop' }],
    anthropicEvents([ran, text('Done')]),
    anthropicEvents([text('Yes')]),
  ];
  const onToolCall = ({ toolCall: { toolCallId } }) =>
    chat.addToolOutput({ toolCallId, output: 1 });
  const options = { onToolCall, sendAutomaticallyWhen };
  const { chat, send, ended, requests } = converse('anthropic', answers, options);
  await send('Hi');
  await expect.poll(() => requests.length).toBe(3);
  await ended();
  await send('More');

  expect(requests.map((it) => it.container)).toEqual([undefined, 'box', 'box', undefined]);
  const result = (tool_use_id) => [{ type: 'tool_result', tool_use_id, content: '1' }];
  const steps = [[code, use('a', { caller })], result('a'), message.content, result('b')];
  const [, , third, fourth] = requests.map((it) => it.messages.map(({ content }) => content));
  expect(third).toEqual(['Hi', ...steps]);
  expect(fourth).toEqual(['Hi', ...steps, [ran, text('Done')], 'More']);
});

test("the host's container comes first, and a call names no code that is left out", async () => {
  const reply = await replyTo('anthropic', started);
  const containerFor = async (container) =>
    (await requestFor('anthropic', [PROMPT, reply], { container })).container;
  expect(await containerFor('own')).toBe('own');

  const { messages } = await requestFor('anthropic', [PROMPT, reply, PROMPT]);
  expect(messages[1].content).toEqual([use('a')]);
});

test('a reply goes on though its call was answered before its container came', async () => {
  const encode = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  const { readable, writable } = new TextEncoderStream();
  const writer = writable.getWriter();
  const answers = [new Response(readable), anthropicEvents([text('Done')])];
  const { chat, messages, requests } = converse('anthropic', answers, { sendAutomaticallyWhen });
  chat.sendMessage('Hi');
  writer.write(encode(started.slice(0, -2)));
  await expect.poll(() => messages()[1]?.parts[2]?.state).toBe('input-available');

  await chat.addToolOutput({ toolCallId: 'a', output: 1 });
  writer.write(encode(started.slice(-2)));
  writer.close();
  await expect.poll(() => requests.length).toBe(2);
});

test('a search that version 0.1.0 stored goes back with its result', async () => {
  const [{ input, ...made }, { content: output, ...answer }] = [search('a'), found('a')];
  const call = {
    type: 'tool-web_search',
    toolCallId: 'a',
    state: 'output-available',
    providerExecuted: true,
    input,
    output,
    callProviderMetadata: { anthropic: { block: made } },
    resultProviderMetadata: { anthropic: { block: answer } },
  };
  const reply = { id: 'r', role: 'assistant', parts: [call] };
  const { messages } = await requestFor('anthropic', [PROMPT, reply, PROMPT]);
  expect(messages[1].content).toEqual([search('a'), found('a')]);
});

test('a paused reply says so, and goes back as it is', async () => {
  const blocks = [thinking('a'), search('a'), found('a'), text('So far '), search('b')];
  const reply = await replyTo('anthropic', anthropicEvents(blocks, 'pause_turn'));

  expect([reply.finishReason, reply.rawFinishReason]).toEqual(['other', 'pause_turn']);
  const { messages } = await requestFor('anthropic', [PROMPT, reply]);
  expect(messages.slice(1)).toEqual([{ role: 'assistant', content: blocks }]);
});

test('a cut reply is continued without the white space at its end', async () => {
  const { messages } = await requestFor('anthropic', [PROMPT, row('r', 'assistant', 'One, ')]);
  expect(messages[1]).toEqual({ role: 'assistant', content: [text('One,')] });
});
