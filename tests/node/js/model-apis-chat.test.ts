// What goes back to Chat Completions and the servers that imitate it.

import { expect, test } from 'vitest';
import { chatError, row } from './support/client.ts';
import { chatEvents, PROMPT, replyTo, requestFor } from './support/model-apis.ts';

const FORMAT = 'openai-chat';
const CALL = { id: 'c', type: 'function', function: { name: 'x', arguments: '{}' } };
const replyOf = (...given) => replyTo(FORMAT, chatEvents(...given));
const messagesFor = async (history, body = {}) =>
  (await requestFor(FORMAT, history, body)).messages;
const sentBack = async (reply) => (await messagesFor([PROMPT, reply, PROMPT]))[1];
const shown = (reply, kind) => reply.parts.filter(({ type }) => type === kind).map((it) => it.text);

test('once a server has sent reasoning_content, every reply goes back with it', async () => {
  const thought = await replyOf([{ reasoning_content: 'Hm' }, { content: 'A' }]);
  const called = await replyOf([{ tool_calls: [CALL] }], 'tool_calls');
  const messages = await messagesFor([PROMPT, thought, PROMPT, called, PROMPT]);
  const replies = messages.filter(({ role }) => role === 'assistant');
  expect(replies.map((it) => it.reasoning_content)).toEqual(['Hm', '', '']);

  const other = await replyOf([{ reasoning: 'Hm' }, { content: 'A' }]);
  expect(await sentBack(other)).toEqual({ role: 'assistant', content: 'A' });
});

test.each([
  ['text', true],
  ['text', false],
  ['summary', false],
])('an unsigned reasoning.%s is shown and goes back (repeated: %s)', async (key, isRepeated) => {
  const detail = (text) => ({ type: `reasoning.${key}`, [key]: text, format: 'unknown', index: 0 });
  const delta = (text) => ({
    reasoning: isRepeated ? text : null,
    reasoning_details: [detail(text)],
  });
  const reply = await replyOf([delta('H'), delta('m'), { tool_calls: [CALL] }], 'tool_calls');

  expect(shown(reply, 'reasoning')).toEqual(['Hm']);
  expect((await sentBack(reply)).reasoning_details).toEqual([detail('Hm')]);
});

test("Claude's reasoning does not go back without its signature", async () => {
  const detail = { type: 'reasoning.text', text: 'Hm', format: 'anthropic-claude-v1' };
  const reply = await replyOf([{ reasoning: 'Hm', reasoning_details: [detail] }, { content: 'A' }]);
  expect(await sentBack(reply)).toEqual({ role: 'assistant', content: 'A' });
});

test("Venice's encrypted reasoning is neither shown nor sent back amid the rest", async () => {
  const reply = await replyOf([
    { reasoning_content: 'H' },
    { reasoning_content: '#sealed', reasoning_encrypted: true },
    { reasoning_content: 'm' },
    { content: 'A' },
  ]);
  expect(shown(reply, 'reasoning')).toEqual(['Hm']);
  expect((await sentBack(reply)).reasoning_content).toBe('Hm');
});

test("a spoken reply's transcript is its text", async () => {
  const reply = await replyOf([{ audio: { transcript: 'Hel' } }, { audio: { transcript: 'lo' } }]);
  expect(shown(reply, 'text')).toEqual(['Hello']);
});

test('the pages that Groq found are sources', async () => {
  const tool = { index: 0, type: 'search', search_results: { results: [{ url: 'u' }] } };
  const { parts } = await replyOf([{ executed_tools: [tool] }]);
  expect(parts.slice(1)).toMatchObject([{ type: 'source-url', url: 'u' }]);
});

test('a call is withdrawn by a content filter', async () => {
  const reply = await replyOf([{ content: 'A', tool_calls: [CALL] }], 'content_filter');
  expect(reply.parts.at(-1).state).toBe('output-error');
  expect(await sentBack(reply)).toEqual({ role: 'assistant', content: 'A' });
});

const CACHED = { prompt_tokens: 1000, completion_tokens: 1, cache_read_input_tokens: 900 };

test.each([
  [CACHED, 1000, 1001],
  [{ ...CACHED, prompt_tokens_details: { cached_tokens: 900 } }, 1000, 1001],
  [{ prompt_tokens: 12, completion_tokens: 2, total_tokens: 354 }, 12, 354],
])('the usage %j has %i of input in %i', async (given, inputTokens, totalTokens) => {
  const { usage } = await replyOf([{ content: 'A' }], 'stop', given);
  expect(usage).toMatchObject({ inputTokens, totalTokens });
});

test('a prompt never follows a prompt', async () => {
  const contents = (await messagesFor([PROMPT, PROMPT])).map(({ content }) => content);
  expect(contents).toEqual(['Hi', '(No reply.)', 'Hi']);
});

test('a prompt never follows a result', async () => {
  const reply = await replyOf([{ tool_calls: [CALL] }], 'tool_calls');
  const roles = (await messagesFor([PROMPT, reply, PROMPT])).map(({ role }) => role);
  expect(roles).toEqual(['user', 'assistant', 'tool', 'assistant', 'user']);
});

test('a cut reply cannot be continued', async () => {
  await expect(messagesFor([PROMPT, row('r', 'assistant', 'One, ')])).rejects.toEqual(
    chatError('permanent', 'cannot continue'),
  );
});
