// What goes back to the Responses API, and which of its calls run.

import { expect, test } from 'vitest';
import { chatError, row } from './support/client.ts';
import { PROMPT, replyTo, requestFor, responsesEvents } from './support/model-apis.ts';

const FORMAT = 'openai-responses';
const message = (annotations = []) => {
  const content = [{ type: 'output_text', text: 'A', annotations }];
  return { type: 'message', id: 'm', role: 'assistant', status: 'completed', content };
};
const THOUGHT = { type: 'reasoning', id: 'r', summary: [{ type: 'summary_text', text: 'Hm' }] };
const CALL = { type: 'function_call', id: 'f', call_id: 'c', name: 'x', arguments: '{}' };
const SHELL = { type: 'shell_call', id: 's', call_id: 'sh', action: { commands: ['ls'] } };
const LISTED = { type: 'shell_call_output', id: 'o', call_id: 'sh', output: [{ stdout: 'a' }] };
const X_SEARCH = {
  type: 'custom_tool_call',
  id: 'x',
  call_id: 'xs_call_1',
  name: 'x_keyword_search',
  input: '{"query":"q"}',
};
const FILED = { type: 'container_file_citation', container_id: 'c', file_id: 'f', filename: 'a' };

const replyOf = (...given) => replyTo(FORMAT, responsesEvents(...given));
const sentBack = async (reply) =>
  (await requestFor(FORMAT, [PROMPT, reply, PROMPT])).input.slice(1, -1);

test.each([
  ['an unknown item', [THOUGHT, { type: 'novelty', id: 'n', value: [1, null] }, message()]],
  ['a compaction', [message(), { type: 'compaction', id: 'c', encrypted_content: 'e' }]],
  ['a list of tools', [{ type: 'mcp_list_tools', id: 'l', tools: [] }, message()]],
  ['a hosted shell', [THOUGHT, SHELL, LISTED, message()]],
  ['an empty call_id', [THOUGHT, { type: 'web_search_call', id: 'w', call_id: '' }, message()]],
  ['a search of X', [X_SEARCH, message()]],
  ['an image', [{ type: 'image_generation_call', id: 'i', result: 'AA==' }, message()]],
  ['a file in a container', [message([FILED])]],
])('a reply with %s goes back as it came', async (_, items) => {
  expect(await sentBack(await replyOf(items))).toEqual(items);
});

test('who made an item does not go back', async () => {
  const by = (item) => ({ ...item, created_by: 'user' });
  const reply = await replyOf([by(SHELL), by({ ...LISTED, output: LISTED.output.map(by) })]);
  expect(await sentBack(reply)).toEqual([SHELL, LISTED]);
});

test('a call that nothing answered is left out, with the reasoning before it', async () => {
  expect(await sentBack(await replyOf([THOUGHT, SHELL, message()]))).toEqual([message()]);
});

test("a search of X is the server's call", async () => {
  const { parts, finishReason } = await replyOf([X_SEARCH, message()]);
  const call = { providerExecuted: true, state: 'output-available', input: { query: 'q' } };
  expect([parts[1], finishReason]).toMatchObject([call, 'stop']);
});

test('a call is withdrawn by a content filter', async () => {
  const ending = { status: 'incomplete', incomplete_details: { reason: 'content_filter' } };
  const reply = await replyOf([THOUGHT, CALL], ending);
  expect([reply.parts.at(-1).state, await sentBack(reply)]).toEqual(['output-error', []]);
});

test.each([
  { type: 'web_search_call', id: 'w', status: 'failed' },
  { type: 'mcp_call', id: 'p', name: 'buy', arguments: '{}', error: { message: 'Down' } },
])('a failed $type is an error, and goes back as it came', async (item) => {
  const reply = await replyOf([item]);
  const errorText = expect.stringContaining(item.error?.message ?? 'failed');
  expect(reply.parts[1]).toMatchObject({ state: 'output-error', errorText });
  expect(await sentBack(reply)).toEqual([item]);
});

test('a program goes back while it waits, and its calls name it only then', async () => {
  const program = { type: 'program', id: 'p', call_id: 'run', code: 'x()', fingerprint: 'f' };
  const caller = { type: 'program', caller_id: 'run' };
  const output = { type: 'function_call_output', call_id: 'c', output: 'The call has no result.' };
  const reply = await replyOf([program, { ...CALL, caller }]);

  const { input } = await requestFor(FORMAT, [PROMPT, reply]);
  expect(input.slice(1)).toEqual([program, { ...CALL, caller }, { ...output, caller }]);
  expect(await sentBack(reply)).toEqual([CALL, output]);
});

test("the host's input goes before the thread", async () => {
  const inputFor = async (input) => (await requestFor(FORMAT, [PROMPT], { input })).input;
  const [first, own] = ['First', 'Hi'].map((content) => ({ role: 'user', content }));
  expect(await inputFor([first])).toEqual([first, own]);
  expect(await inputFor('First')).toEqual([first, own]);
});

test('a cut reply cannot be continued', async () => {
  await expect(requestFor(FORMAT, [PROMPT, row('r', 'assistant', 'One, ')])).rejects.toEqual(
    chatError('permanent', 'cannot continue'),
  );
});
