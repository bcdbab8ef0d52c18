// Streams that end in other ways than with content and one end marker.

import { describe, expect, test } from 'vitest';
import { callEvents, RUN_FINISHED, RUN_STARTED, textEvents } from './support/ag-ui.ts';
import { pass, SECOND, settle, until } from './support/clock.ts';
import { row } from './support/messages.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { CUT, HANG, pause, play, status } from './support/wire.ts';

const DONE = 'data: [DONE]\n\n';
const START = { type: 'start', messageId: 'r1' };
const [START_STEP, FINISH_STEP] = [{ type: 'start-step' }, { type: 'finish-step' }];
const TEXT = [
  { type: 'text-start', id: 'text' },
  { type: 'text-delta', id: 'text', delta: 'All done.' },
  { type: 'text-end', id: 'text' },
];

/** One turn on a server that stores the prompt, and answers with `script`. */
async function turnOf(script, { savedBy = 'device', format = 'ai-sdk', ...callbacks } = {}) {
  const server = fakeServer({ savedBy });
  server.on.start = (request) => {
    if (format === 'ai-sdk') server.put('t1', request.body.messages.at(-1));
    return play(request, script);
  };
  const tab = await openTab(server.backend({ format }), callbacks);
  await tab.send('One');
  return tab;
}

describe('an AI SDK stream that ends in [DONE] with no finish', () => {
  test.each([
    ['a closed part', [START, ...TEXT, DONE]],
    ['a closed step', [START, START_STEP, ...TEXT, FINISH_STEP, DONE]],
    ['a part and no start', [...TEXT, DONE]],
    ['a closed part, and stays open', [START, ...TEXT, DONE, HANG]],
  ])('is complete after %s', async (_, script) => {
    const tab = await turnOf(script);
    expect(tab.last().outcome).toBe('complete');
    expect(tab.finishes).toMatchObject([{ isDisconnect: false }]);
  });

  test('has broken off if it said nothing', async () => {
    const tab = await turnOf([START, DONE]);
    expect(tab.snapshot().error?.code).toBe('interrupted');
  });

  test('runs its tools', async () => {
    const calls = [];
    const call = { type: 'tool-input-available', toolCallId: 'c1', toolName: 'locate', input: {} };
    const onToolCall = ({ toolCall }) => void calls.push(toolCall.toolName);
    await turnOf([START, START_STEP, call, FINISH_STEP, DONE], { onToolCall });
    expect(calls).toEqual(['locate']);
  });

  test.each([
    ['a part', [START, ...TEXT.slice(0, 2), DONE]],
    ['a step', [START, START_STEP, ...TEXT, DONE]],
    [
      "a call's input",
      [START, ...TEXT, { type: 'tool-input-start', toolCallId: 'c1', toolName: 'pay' }, DONE],
    ],
  ])('is interrupted while %s is open', async (_, script) => {
    expect((await turnOf(script)).last().outcome).toBe('interrupted');
  });
});

describe('a turn that ends with no content says why', () => {
  const aiSdk = (finishReason) => [
    START,
    START_STEP,
    FINISH_STEP,
    { type: 'finish', finishReason },
  ];
  const openAiChat = (finish_reason) => [
    { id: 'r1', choices: [{ index: 0, delta: { role: 'assistant', content: '' } }] },
    { id: 'r1', choices: [{ index: 0, delta: {}, finish_reason }] },
    DONE,
  ];
  const responses = (reason) => [
    { type: 'response.created', response: { id: 'r1', status: 'in_progress', output: [] } },
    {
      type: 'response.incomplete',
      response: { id: 'r1', status: 'incomplete', output: [], incomplete_details: { reason } },
    },
  ];
  const anthropic = (stop_reason) => [
    { type: 'message_start', message: { id: 'r1', role: 'assistant', content: [] } },
    { type: 'message_delta', delta: { stop_reason } },
    { type: 'message_stop' },
  ];
  const WORDS = { 'content-filter': /filter|refus/i, length: /length|limit|token/i };

  function expectReason(tab, finishReason) {
    expect(tab.finishes).toMatchObject([{ finishReason }]);
    expect(tab.snapshot().error?.message).toMatch(WORDS[finishReason]);
    expect(tab.texts()).toEqual(['One']);
  }

  describe.each(['content-filter', 'length'])('for %s', (reason) => {
    test.each(EVERY_SAVED_BY)('under %s', async (savedBy) => {
      expectReason(await turnOf(aiSdk(reason), { savedBy }), reason);
    });

    test('after a text part that stayed empty', async () => {
      expectReason(await turnOf(aiSdk(reason).toSpliced(2, 0, TEXT[0], TEXT[2])), reason);
    });
  });

  test.each([
    ['openai-chat', 'content-filter', openAiChat('content_filter')],
    ['openai-chat', 'length', openAiChat('length')],
    ['openai-responses', 'content-filter', responses('content_filter')],
    ['openai-responses', 'length', responses('max_output_tokens')],
    ['anthropic', 'content-filter', anthropic('refusal')],
    ['anthropic', 'length', anthropic('max_tokens')],
  ])('in %s, for %s', async (format, reason, script) => {
    expectReason(await turnOf(script, { format }), reason);
  });

  test('unless the model simply chose to be silent', async () => {
    const tab = await turnOf(aiSdk('stop'));
    expect(tab.snapshot().status).toBe('ready');
    expect(tab.snapshot().error).toBeUndefined();
  });
});

test('AG-UI that finishes a run after each step is one turn', async () => {
  const server = fakeServer();
  const parts = [
    { type: 'text', text: 'Let me check. ' },
    { type: 'tool-clock', toolCallId: 'c1', state: 'output-available', input: {}, output: 'Noon' },
    { type: 'text', text: 'It is noon.' },
  ];
  server.on.start = (request) => {
    server.put('t1', row(request.body.messages[0].id, 'user', 'One'));
    return play(request, [
      RUN_STARTED,
      ...textEvents('m1', 'Let me check. '),
      ...callEvents('m1', 'c1', 'clock'),
      { ...RUN_FINISHED, metadata: { tanstack: { finishReason: 'tool_calls' } } },
      pause(2 * SECOND),
      { type: 'TOOL_CALL_RESULT', messageId: 'm2', toolCallId: 'c1', content: 'Noon' },
      ...textEvents('m3', 'It is ').slice(0, 2),
      CUT,
      () => server.put('t1', { id: 'row-2', role: 'assistant', parts }),
    ]);
  };
  const tab = await openTab(server.backend({ format: 'ag-ui' }));
  tab.chat.sendMessage('One');
  await pass(SECOND);
  expect(tab.snapshot().status).toBe('streaming');
  await settle();
  expect(tab.texts()).toEqual(['One', 'Let me check. It is noon.']);
  expect(tab.last()).toMatchObject({ outcome: 'complete', save: { state: 'confirmed' } });
  expect(tab.finishes).toHaveLength(1);
});

for (const [when, wait] of [
  ['right after', []],
  ['a second after', [pause(SECOND)]],
]) {
  test(`an error chunk ${when} the finish is reported`, async () => {
    const error = { type: 'error', errorText: 'Could not save the chat.' };
    const tab = await turnOf([START, ...TEXT, { type: 'finish' }, ...wait, error, DONE]);
    expect(tab.events('error').map(({ error }) => error.message)).toEqual([
      expect.stringContaining(error.errorText),
    ]);
    expect(tab.texts()).toEqual(['One', 'All done.']);
  });
}

test('a stop route that answers 500 delays no prompt', async () => {
  const server = fakeServer({ savedBy: 'device', replies: [['Half a ', HANG]] });
  server.on.stop = () => status(500);
  const tab = await openTab(server.backend());
  tab.chat.sendMessage('One');
  await until(() => tab.message('Half a '));
  tab.chat.stop();
  tab.chat.sendMessage('Two');
  await pass(SECOND);
  expect(tab.texts()).toEqual(['One', 'Half a ', 'Two', 'Reply 2']);
});

test('a regeneration that is filtered says why, and leaves the old reply', async () => {
  const server = fakeServer({ savedBy: 'both' });
  const tab = await openTab(server.backend());
  await tab.send('One');
  const filtered = [{ type: 'start' }, { type: 'finish', finishReason: 'content-filter' }];
  server.once('start', (request) => play(request, filtered));
  await tab.act('regenerate');
  expect(tab.texts()).toEqual(['One', 'Reply 1']);
  expect(server.texts()).toEqual(['One', 'Reply 1']);
  expect(tab.snapshot().error?.message).toMatch(/filter|refus/i);
});
