// AG-UI beyond a reply's text. The server is a double. The schema and the client beside ours are real.

import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { describe, expect, test, vi } from 'vitest';
import { lastAssistantMessageIsCompleteWithToolCalls } from '../../../js/index.ts';
import { bodyOf, nextRunOf } from './support/ag-ui-client.ts';
import { row, saved } from './support/client.ts';
import { dice, seeds } from './support/dice.ts';
import { scripted } from './support/script.ts';
import { eventStream } from './support/server.ts';

const ids = { threadId: 't1', runId: 'run' };
const run = (events, outcome) => [
  { type: 'RUN_STARTED', ...ids },
  ...events,
  { type: 'RUN_FINISHED', ...ids, outcome },
];
const text = (messageId, delta, start = {}, end = {}) => [
  { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant', ...start },
  { type: 'TEXT_MESSAGE_CONTENT', messageId, delta, subagentRunId: start.subagentRunId },
  { type: 'TEXT_MESSAGE_END', messageId, subagentRunId: start.subagentRunId, ...end },
];
const call = (toolCallId, parentMessageId, start = {}) => [
  { type: 'TOOL_CALL_START', toolCallId, toolCallName: 'x', parentMessageId, ...start },
  { type: 'TOOL_CALL_ARGS', toolCallId, delta: '{"n":' },
  { type: 'TOOL_CALL_ARGS', toolCallId, delta: '1}' },
  { type: 'TOOL_CALL_END', toolCallId },
];
const result = (toolCallId, fields = {}) => {
  return {
    type: 'TOOL_CALL_RESULT',
    messageId: `${toolCallId}!`,
    toolCallId,
    content: 'Noon',
    ...fields,
  };
};
const snapshot = (snapshot) => ({ type: 'STATE_SNAPSHOT', snapshot });
const delta = (...delta) => ({ type: 'STATE_DELTA', delta });
const add = (path, value) => ({ op: 'add', path, value });
const HELLO = text('m', 'Hello');

function agent(options = {}, clientOptions = {}) {
  const heard = [];
  const onData = (part) => heard.push(part);
  return { heard, ...scripted({ format: 'ag-ui', ...options }, { onData, ...clientOptions }) };
}

test('a request accepts an event stream, unless the host says otherwise', async () => {
  const { server, play } = agent();
  expect((await play(run(HELLO).slice(0, 3))).headers.accept).toBe('text/event-stream');
  expect(server.got('resume')[0].headers.accept).toBe('text/event-stream');
  const own = agent({ name: 'own', headers: { Accept: 'a/b' } }, { account: 'other' });
  expect((await own.play(run(HELLO))).headers.accept).toBe('a/b');
});

describe("the next run has the official client's messages", () => {
  const sub = { subagentRunId: 'sub' };
  const RUNS = {
    'a result that comes after later text': [...call('c', 'a'), ...text('b', 'So'), result('c')],
    'names and metadata': [
      ...text('a', 'Wait', { name: 'Ann', metadata: { a: 1 } }, { metadata: { b: 2 } }),
      ...call('c', 'a', { metadata: { c: 3 } }),
      result('c', { metadata: { d: 4 } }),
      { type: 'TEXT_MESSAGE_CHUNK', messageId: 'b', name: 'Bob', delta: 'So' },
    ],
    "a subagent's work": [
      ...text('a', 'Asking'),
      { type: 'SUBAGENT_STARTED', name: 'clerk', ...sub },
      ...text('b', 'Looking', sub),
      ...call('c', undefined, sub),
      result('c', sub),
      { type: 'SUBAGENT_FINISHED', ...sub },
      ...text('d', 'Found'),
    ],
    'a result with media': [
      ...call('c', 'a'),
      result('c', { content: [{ type: 'text', text: 'A' }] }),
    ],
  };
  test.each(Object.keys(RUNS))('%s', async (name) => {
    const { play } = agent();
    await play(run(RUNS[name]));
    const { messages } = (await play(run(HELLO))).body;
    expect(messages.slice(1, -1)).toEqual((await nextRunOf(bodyOf(run(RUNS[name])))).messages);
  });
});

describe('state', () => {
  const PATCH = [
    add('/list/-', 3),
    add('/list/0', 0),
    { op: 'remove', path: '/list/1' },
    { op: 'replace', path: '/list/1', value: null },
    { op: 'test', path: '/a~1b/~0', value: 1 },
    { op: 'copy', from: '/a~1b', path: '/copy' },
    { op: 'move', from: '/a~1b/~0', path: '/list/1' },
    { op: 'move', from: '/list/0', path: '/list/2' },
    { op: 'remove', path: '/gone' },
    add('/', 'empty key'),
  ];

  test('reaches the app, and goes back as the official client sends it', async () => {
    const { play, heard, reply } = agent();
    const first = { list: [1, 2], 'a/b': { '~': 1 }, gone: true };
    const events = run([snapshot(first), delta(...PATCH), ...HELLO]);
    await play(events);
    expect(reply().parts.map(({ type }) => type)).toEqual(['step-start', 'text']);

    const { state } = await nextRunOf(bodyOf(events));
    expect(state.list).toHaveLength(4);
    expect(heard).toEqual([
      { type: 'data-ag-ui', transient: true, data: snapshot(first) },
      { type: 'data-ag-ui', transient: true, data: { ...delta(...PATCH), snapshot: state } },
    ]);
    expect((await play(run(HELLO))).body.state).toEqual(state);
  });

  test("goes on from the app's own, with no listener", async () => {
    const { server, chat, play } = scripted({ format: 'ag-ui' });
    server.once('start', () => eventStream(run([delta(add('/b', 2)), ...HELLO])));
    await chat.sendMessage('Hi', { body: { state: { a: 1 } } });
    await play(run([delta(add('/c', 3)), ...HELLO]));
    expect((await play(run(HELLO))).body.state).toEqual({ a: 1, b: 2, c: 3 });
  });

  test.each([false, true])('is fresh for a queued prompt (temporary: %s)', async (temporary) => {
    const { server, client } = agent();
    const chat = client.thread('t2', { temporary });
    server.answers.start = () => new Response(bodyOf(run([...HELLO, snapshot({ n: 1 })])));
    await Promise.all([chat.sendMessage('One'), chat.sendMessage('Two')]);
    expect(server.got('start').map(({ body }) => body.state)).toEqual([{}, { n: 1 }]);
  });

  test("is fresh for a tool's answer", async () => {
    const onToolCall = () => chat.addToolOutput({ toolCallId: 'c', output: 1 });
    const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithToolCalls;
    const { server, chat, play } = agent({}, { onToolCall, sendAutomaticallyWhen });
    server.answers.start = () => eventStream(run(HELLO));
    await play(run([snapshot({ n: 1 }), ...call('c', 'a')]));
    await expect.poll(() => server.got('start')[1]?.body.state).toEqual({ n: 1 });
  });

  test("is not put back by a tool's answer, which has its prompt's body", async () => {
    const { server, chat } = agent();
    server.answers.start = () => eventStream(run(HELLO));
    server.once('start', () => eventStream(run([snapshot({ n: 1 }), ...call('c', 'a')])));
    await chat.sendMessage('Hi', { body: { state: { n: 0 } } });
    await chat.addToolOutput({ toolCallId: 'c', output: 1 });
    await chat.sendMessage();
    await chat.sendMessage('Again', { body: { state: { n: 0 } } });
    expect(server.got('start').map(({ body }) => body.state.n)).toEqual([0, 1, 0]);
  });

  test('takes a delta once, though its stream is replayed', async () => {
    const { server, chat, play } = agent();
    await chat.refetch();
    const events = run([snapshot([]), delta(add('/-', 1)), ...HELLO, delta(add('/-', 2))]);
    server.once('resume', () => eventStream(events));
    await play(events.slice(0, 5));
    expect((await play(run(HELLO))).body.state).toEqual([1, 2]);
  });

  test('stays as it was after a delta that does not fit, and never touches a prototype', async () => {
    const { play, heard } = agent();
    const bad = [
      delta(add('/b', 2), { op: 'remove', path: '/missing' }),
      delta(add('/__proto__/isAdmin', true)),
      delta(add('/constructor/prototype/isAdmin', true)),
      delta(null),
      { type: 'STATE_DELTA' },
    ];
    await play(run([snapshot({ a: 1 }), ...bad, ...HELLO]));
    expect(heard.slice(1).map(({ data }) => data)).toEqual(bad);
    expect((await play(run(HELLO))).body.state).toEqual({ a: 1 });
    expect({}.isAdmin).toBeUndefined();
  });

  test('goes with its thread', async () => {
    const { client, play } = agent();
    await play(run([snapshot({ n: 1 }), ...HELLO]));
    await client.deleteThread('t1');
    expect((await play(run(HELLO))).body.state).toEqual({});
  });
});

test('a snapshot does not repeat the start of a message that has gone on', async () => {
  const { play, reply } = agent({ resumeStream: false });
  await play(run(text('m', 'One')).slice(0, 3));
  const messages = [{ id: 'm', role: 'assistant', content: 'One two' }];
  await play(run([...text('m', ' two'), { type: 'MESSAGES_SNAPSHOT', messages }]), null);
  expect(reply().parts.flatMap((part) => part.text ?? [])).toEqual(['One', ' two']);
});

test('a call that the user denied stays denied, whatever result the agent gives it', async () => {
  const { chat, play, reply } = agent();
  const interrupts = [{ id: 'may', reason: 'tool_call', toolCallId: 'c' }];
  await play(run(call('c', 'a'), { type: 'interrupt', interrupts }));
  await chat.addToolApprovalResponse({ id: 'may', approved: false });
  await play(run([result('c', { content: 'The call was denied.' }), ...HELLO]), null);
  expect(reply().parts.find((part) => part.toolCallId).state).toBe('output-denied');
});

test('activities and subagents reach the app', async () => {
  const { play, heard, reply } = agent();
  const activity = { messageId: 'plan', activityType: 'PLAN' };
  const failure = { type: 'SUBAGENT_ERROR', subagentRunId: 'sub', message: 'Lost' };
  await play(
    run([
      { type: 'ACTIVITY_SNAPSHOT', ...activity, content: { steps: [] } },
      { type: 'ACTIVITY_DELTA', ...activity, patch: [add('/steps/-', 'Look')] },
      { type: 'ACTIVITY_SNAPSHOT', ...activity, content: {}, replace: false },
      ...text('m', 'Looking', { subagentRunId: 'sub' }),
      failure,
    ]),
  );
  const steps = heard.slice(0, 3).map(({ data }) => data.content.steps);
  expect(steps).toEqual([[], ['Look'], ['Look']]);
  expect(heard[3].data).toEqual(failure);
  expect(reply().parts[1].providerMetadata.agUi.subagentRunId).toBe('sub');
});

test('a CUSTOM event is heard, and is no part of a reply that the server stores', async () => {
  const { server, chat, heard, reply } = agent({ savedBy: 'server' });
  server.once('start', ({ body }) => {
    server.rows().push(row(body.messages[0].id, 'user', 'Hi'), row('m', 'assistant', 'Hello'));
    return eventStream(run([...HELLO, { type: 'CUSTOM', name: 'saved', value: 1 }]));
  });
  await chat.sendMessage('Hi');
  await saved(chat);
  expect(reply().save.localOnly).toBeUndefined();
  expect(heard).toEqual([{ type: 'data-saved', data: 1, transient: true }]);
});

test("a reply that is stored as a row for each step goes back under the rows' ids", async () => {
  const { server, chat, play } = agent({ savedBy: 'server' });
  const answered = { toolCallId: 'c', state: 'output-available', input: { n: 1 }, output: 'Noon' };
  server.once('start', ({ body }) => {
    const first = { id: 'one', role: 'assistant', parts: [{ type: 'tool-x', ...answered }] };
    server
      .rows()
      .push(row(body.messages[0].id, 'user', 'Hi'), first, row('two', 'assistant', 'So'));
    const thought = { type: 'REASONING_MESSAGE_CHUNK', messageId: 'think', delta: 'Hm' };
    return eventStream(run([thought, ...call('c', 'a'), result('c'), ...text('b', 'So')]));
  });
  await chat.sendMessage('Hi');
  await saved(chat);

  const { messages } = (await play(run(HELLO))).body;
  expect(messages.slice(1, -1).map(({ id }) => id)).toEqual(['think', 'one', 'c!', 'two']);
});

test('only the calls that the agent names as pending are run and answered', async () => {
  const onToolCall = vi.fn(({ toolCall: { toolCallId } }) =>
    chat.addToolOutput({ toolCallId, output: 1 }),
  );
  const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithToolCalls;
  const { server, chat, play } = agent({}, { onToolCall, sendAutomaticallyWhen });
  server.answers.start = () => eventStream(run(HELLO));
  const outcome = { type: 'success', pendingToolCallIds: ['ours'] };
  await play(run([...call('own', 'a'), ...call('ours', 'a')], outcome));

  await expect.poll(() => server.got('start')).toHaveLength(2);
  expect(onToolCall.mock.calls.map(([{ toolCall }]) => toolCall.toolCallId)).toEqual(['ours']);
  const results = server.got('start')[1].body.messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ toolCallId }) => toolCallId)).toEqual(['ours']);
});

function randomRun({ roll, pick }, name) {
  const events = [];
  for (let step = 1 + roll(2); step > 0; step--) {
    const id = `${name}-${step}`;
    const notes = () => pick({}, {}, { metadata: { step } }, { subagentRunId: 'sub' });
    const pieces = [
      [{ type: 'REASONING_MESSAGE_CHUNK', messageId: `think-${id}`, delta: 'Hm', ...notes() }],
      text(id, 'Wait', notes()),
      call(`a-${id}`, pick(id, '', undefined), notes()),
      call(`b-${id}`, pick(id, `own-${id}`), notes()),
      text(`later-${id}`, 'So', { name: 'Ann' }),
      [result(`b-${id}`, notes())],
      [result(`a-${id}`)],
      [snapshot({ id })],
    ];
    events.push(...pieces.filter(() => roll(3)).flat());
  }
  const interrupts = [{ id: 'ask', reason: 'confirm', toolCallId: pick(`a-${name}-1`, undefined) }];
  const whole = run(events, pick(undefined, { type: 'interrupt', interrupts }));
  const ending = pick('finish', 'finish', 'stop', 'stop', 'error', 'break');
  const error = ending === 'error' ? [{ type: 'RUN_ERROR', message: 'Overloaded' }] : [];
  const cut = [...whole.slice(0, roll(whole.length)), ...error];
  return { ending, events: ending === 'finish' ? whole : cut };
}

test('any thread makes a valid run input, with each result right after its call', async () => {
  const { server, client, play, playAndStop } = agent({ resumeStream: false, stopTurn: false });
  const event = { type: 'CUSTOM', name: 'last', value: 0 };
  const file = { type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,AA==' };
  for (const seed of seeds(60)) {
    const [chance, chat] = [dice(seed), client.thread(`s${seed}`)];
    for (const name of ['one', 'two', 'three']) {
      const prompt = { text: 'Hi', files: chance.pick([], [file]) };
      const { events, ending } = randomRun(chance, name);
      await (ending === 'stop'
        ? playAndStop(events, { event, heardAs: 'data-last' }, prompt, chat)
        : play(events, prompt, chat));
    }
    await play(run(HELLO), 'More', chat);
    const requests = server.requests.splice(0);
    expect(requests).toHaveLength(4);
    for (const { body } of requests) {
      expect(RunAgentInputSchema.parse(body), `seed ${seed}`).toEqual(body);
      let waiting = [];
      for (const { role, toolCalls = [], toolCallId } of body.messages) {
        if (role === 'tool') expect(waiting, `seed ${seed}`).toContain(toolCallId);
        else waiting = toolCalls.map(({ id }) => id);
      }
    }
  }
}, 600_000);
