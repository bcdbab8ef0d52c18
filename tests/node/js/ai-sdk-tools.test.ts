// Tool turns, stops and edits against the real `ai` server.

import * as sdk from 'ai';
import { expect, test, vi } from 'vitest';
import {
  lastAssistantMessageIsCompleteWithApprovalResponses as hasApprovals,
  lastAssistantMessageIsCompleteWithToolCalls as hasResults,
  httpBackend,
} from '../../../js/index.ts';
import { agentRoute, calls, resultsIn, says, toolCall } from './support/agent.ts';
import { chatError, loaded, open, saved, texts } from './support/client.ts';

const sendAutomaticallyWhen = (state) => hasApprovals(state) || hasResults(state);

/** The route saves the thread, and the client reads it back. */
function openOn(route, callbacks = {}, options = {}) {
  const loadMessages = () => route.rows;
  const backend = httpBackend({ fetch: route.fetch, loadMessages, ...options });
  return open(backend, { sendAutomaticallyWhen, ...callbacks });
}

const callsOf = (chat) => chat.getSnapshot().messages[1].parts.filter((it) => it.toolCallId);

async function ended(chat, route, expected) {
  await expect.poll(() => texts(chat)).toEqual(expected);
  await saved(chat, expected.length);
  expect([chat.getSnapshot().error, route.errors]).toEqual([undefined, []]);
}

test.for([true, false])(
  'a two-step turn goes on after a reload and approved: %s',
  async (approved) => {
    const route = agentRoute([calls('clock'), calls('pay'), says('Done')]);
    const first = openOn(route);
    await first.chat.sendMessage('Pay');
    await saved(first.chat);
    first.client.dispose();

    const onToolCall = vi.fn();
    const { chat } = openOn(route, { onToolCall });
    await loaded(chat);
    await chat.addToolApprovalResponse({
      id: callsOf(chat)[1].approval.id,
      approved,
      reason: 'So',
    });

    await ended(chat, route, ['Pay', 'Done']);
    expect(route.bodies[1]).toMatchObject({ trigger: 'submit-message', messageId: 'r1' });
    expect(route.payments).toBe(approved ? 1 : 0);
    expect(resultsIn(route).pay).toMatchObject(approved ? { value: 'Paid 1' } : { reason: 'So' });
    expect(chat.getSnapshot().messages[1].parts).toEqual(route.rows[1].parts);
    expect(onToolCall).not.toHaveBeenCalled();
  },
);

test("a client tool's result goes on with the options of its own turn", async () => {
  const route = agentRoute([calls('locate'), says('Here'), says('Next')]);
  const onToolCall = vi.fn(({ toolCall: { toolCallId } }) =>
    chat.addToolOutput({ tool: 'locate', toolCallId, output: { city: 'Bern' } }),
  );
  const { chat } = openOn(route, { onToolCall });

  chat.sendMessage('Where?', { body: { model: 'a' }, headers: { 'x-turn': 'a' } });
  await chat.sendMessage('And?', { body: { model: 'b' }, headers: { 'x-turn': 'b' } });

  await ended(chat, route, ['Where?', 'Here', 'And?', 'Next']);
  expect(onToolCall).toHaveBeenCalledExactlyOnceWith({
    threadId: 't1',
    toolCall: { toolCallId: 'locate', toolName: 'locate', input: { n: 1 }, dynamic: false },
  });
  expect(resultsIn(route).locate.value).toEqual({ city: 'Bern' });
  expect(route.bodies.map(({ model }) => model)).toEqual(['a', 'a', 'b']);
  expect(route.headers.map((headers) => headers['x-turn'])).toEqual(['a', 'a', 'b']);
});

test('an answer may bring options of its own', async () => {
  const route = agentRoute([calls('pay'), says('Done')]);
  const { chat } = openOn(route);
  await chat.sendMessage('Pay', { body: { model: 'a' } });

  const options = { body: { model: 'b' }, headers: { 'x-pin': '1' } };
  chat.addToolApprovalResponse({ id: callsOf(chat)[0].approval.id, approved: true, options });

  await ended(chat, route, ['Pay', 'Done']);
  expect([route.bodies[1].model, route.headers[1]['x-pin']]).toEqual(['b', '1']);
  expect(JSON.stringify(route.rows)).not.toContain('x-pin');
});

test("an answer to another device's call is sent with the backend's body", async () => {
  const route = agentRoute([calls('locate'), says('Here')]);
  const other = openOn(route, { account: 'other' });
  await other.chat.sendMessage('Where?');
  await saved(other.chat);
  const { chat } = openOn(route, { sendAutomaticallyWhen: undefined }, { body: { model: 'a' } });
  await loaded(chat);

  await chat.addToolOutput({ toolCallId: 'locate', output: 'Bern' });
  await chat.sendMessage();

  await ended(chat, route, ['Where?', 'Here']);
  expect(route.bodies[1].model).toBe('a');
});

test('a tool that throws answers with its error', async () => {
  const route = agentRoute([calls('locate'), says('Sorry')]);
  const { chat } = openOn(route, { onToolCall: () => Promise.reject(new Error('No signal')) });

  chat.sendMessage('Where?');

  await ended(chat, route, ['Where?', 'Sorry']);
  expect(resultsIn(route).locate).toEqual({ type: 'error-text', value: 'No signal' });
});

test('the turn after a stopped reply is accepted, with its calls closed and not run', async () => {
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(toolCall('locate'));
      controller.enqueue({ type: 'tool-input-start', id: 'cut', toolName: 'locate' });
      controller.enqueue({ type: 'tool-input-delta', id: 'cut', delta: '{"n' });
    },
  });
  const route = agentRoute([stream, says('Fine')]);
  const onToolCall = vi.fn();
  const { chat } = openOn(route, { onToolCall }, { loadMessages: undefined });
  chat.sendMessage('Where?');
  await expect.poll(() => JSON.stringify(chat.getSnapshot().messages)).toContain('{\\"n');

  await chat.stop();
  await chat.sendMessage('Never mind');

  await ended(chat, route, ['Where?', '', 'Never mind', 'Fine']);
  const unknown = { type: 'error-text', value: expect.stringContaining('unknown') };
  expect(resultsIn(route)).toEqual({ locate: unknown, cut: unknown });
  expect(onToolCall).not.toHaveBeenCalled();
});

test('a prompt in place of the answers is accepted, and pays nothing', async () => {
  const route = agentRoute([calls('pay', 'locate'), says('Fine')]);
  const { chat } = openOn(route);
  await chat.sendMessage('Pay');

  await chat.sendMessage('Never mind');

  await ended(chat, route, ['Pay', '', 'Never mind', 'Fine']);
  expect([Object.keys(resultsIn(route)).sort(), route.payments]).toEqual([['locate', 'pay'], 0]);
});

test('an edit goes out under the old id, and the old line can be taken up again', async () => {
  const route = agentRoute(['A', 'B', 'C', 'D'].map(says));
  const { chat } = openOn(route);
  await chat.sendMessage({ id: 'p1', text: 'One' });
  await chat.sendMessage('Two');

  await chat.sendMessage({ text: 'Uno', messageId: 'p1' });

  await ended(chat, route, ['Uno', 'C']);
  expect(route.bodies[2]).toEqual({
    id: 't1',
    trigger: 'submit-message',
    messageId: 'p1',
    turnId: expect.any(String),
    messages: [{ id: 'p1', role: 'user', parts: [{ type: 'text', text: 'Uno' }] }],
  });
  const [edit] = chat.getSnapshot().messages;
  expect(edit).toMatchObject({ serverId: 'p1', version: { index: 1, count: 2 } });

  await chat.switchVersion(edit.id, 0);
  await chat.sendMessage('Three');
  await ended(chat, route, ['One', 'A', 'Two', 'B', 'Three', 'D']);
});

test('a predicate that throws is reported, and the answers can still be sent', async () => {
  const route = agentRoute([calls('locate'), says('Here')]);
  const onError = vi.fn();
  const broken = () => Promise.reject(new Error('Broken'));
  const { chat } = openOn(route, { sendAutomaticallyWhen: broken, onError });
  await chat.sendMessage('Where?');
  await expect
    .poll(() => onError.mock.calls[0]?.[0])
    .toEqual(chatError('invalid-argument', 'Broken'));

  await chat.addToolOutput({ toolCallId: 'locate', output: 'Bern' });
  await chat.sendMessage(null);

  expect(texts(chat)).toEqual(['Where?', 'Here']);
});

test("our predicates give the SDK's answer for every pair of calls", () => {
  const states = 'input-streaming input-available approval-requested approval-responded';
  const parts = [
    ...`${states} output-available output-error output-denied`.split(' ').flatMap((state) => [
      { type: 'tool-x', state },
      { type: 'dynamic-tool', state, providerExecuted: true },
    ]),
    { type: 'tool-x', state: 'output-available', preliminary: true },
    { type: 'step-start' },
    { type: 'text', state: 'done' },
  ];
  for (const pair of parts.flatMap((first) => parts.map((second) => [first, second]))) {
    const state = { messages: [{ role: 'assistant', parts: pair }] };
    expect([pair, hasResults(state), hasApprovals(state)]).toEqual([
      pair,
      sdk.lastAssistantMessageIsCompleteWithToolCalls(state),
      sdk.lastAssistantMessageIsCompleteWithApprovalResponses(state),
    ]);
  }
});
