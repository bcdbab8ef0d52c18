// Histories as other libraries and databases give them. The shapes are written out by hand here.

import { describe, expect, test } from 'vitest';
import { done, settle } from './support/clock.ts';
import { confirmed, conversation, row, textsOf } from './support/messages.ts';
import { fakeServer, pageOf } from './support/server.ts';
import { openTab } from './support/tab.ts';

const ARGUMENTS = '{"zone":"UTC"}';
const INPUT = JSON.parse(ARGUMENTS);

const openAiCall = (id) => ({
  id,
  type: 'function',
  function: { name: 'clock', arguments: ARGUMENTS },
});

const langChain = (n, call) => [
  { type: 'human', id: `q${n}`, content: `Time ${n}?` },
  {
    type: 'ai',
    id: `a${n}`,
    content: 'Looking.',
    additional_kwargs: { reasoning_content: 'Hm' },
    tool_calls: [{ type: 'tool_call', id: call, name: 'clock', args: INPUT }],
  },
  { type: 'tool', id: `t${n}`, tool_call_id: call, content: `Noon ${n}`, status: 'success' },
  { type: 'ai', id: `b${n}`, content: [{ type: 'text', text: 'It is noon.' }], tool_calls: [] },
];

const CLASSES = { human: 'HumanMessage', ai: 'AIMessageChunk', tool: 'ToolMessage' };

/** Each gives turn `n`: a prompt, and a reply that reasons, speaks, calls a tool and answers. */
const TURNS = {
  'AG-UI messages': (n, call) => [
    { id: `q${n}`, role: 'user', content: `Time ${n}?` },
    { id: `r${n}`, role: 'reasoning', content: 'Hm' },
    { id: `a${n}`, role: 'assistant', content: 'Looking.', toolCalls: [openAiCall(call)] },
    { id: `t${n}`, role: 'tool', toolCallId: call, content: `Noon ${n}` },
    { id: `b${n}`, role: 'assistant', content: 'It is noon.' },
  ],
  'OpenAI chat messages': (n, call) => [
    { role: 'user', content: `Time ${n}?` },
    {
      role: 'assistant',
      content: 'Looking.',
      reasoning_content: 'Hm',
      tool_calls: [openAiCall(call)],
    },
    { role: 'tool', tool_call_id: call, content: `Noon ${n}` },
    { role: 'assistant', content: 'It is noon.' },
  ],
  'LangChain messages': langChain,
  "LangChain's dictionaries": (n, call) =>
    langChain(n, call).map((data) => ({ type: data.type, data })),
  "LangChain's classes": (n, call) =>
    langChain(n, call).map(({ type, ...kwargs }) => ({
      toJSON: () => ({ lc: 1, type: 'constructor', id: ['messages', CLASSES[type]], kwargs }),
    })),
  "TanStack's messages": (n, call) => [
    { id: `q${n}`, role: 'user', parts: [{ type: 'text', content: `Time ${n}?` }] },
    {
      id: `a${n}`,
      role: 'assistant',
      parts: [
        { type: 'thinking', content: 'Hm' },
        { type: 'text', content: 'Looking.' },
        { type: 'tool-call', id: call, name: 'clock', arguments: ARGUMENTS, state: 'complete' },
        { type: 'tool-result', toolCallId: call, content: `Noon ${n}`, state: 'complete' },
      ],
    },
    { id: `b${n}`, role: 'assistant', parts: [{ type: 'text', content: 'It is noon.' }] },
  ],
  "Anthropic's messages": (n, id) => [
    { role: 'user', content: `Time ${n}?` },
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: 'Hm' },
        { type: 'text', text: 'Looking.' },
        { type: 'tool_use', id, name: 'clock', input: INPUT },
      ],
    },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: `Noon ${n}` }] },
    { role: 'assistant', content: 'It is noon.' },
  ],
};

const gist = ({ role, parts }) => [
  role,
  ...parts.flatMap(({ type, text, state, input, output }) => {
    if (type === 'step-start') return [];
    return text === undefined ? [[type, state, input, output]] : [[type, text]];
  }),
];

const cleanTurn = (n) => [
  ['user', ['text', `Time ${n}?`]],
  [
    'assistant',
    ['reasoning', 'Hm'],
    ['text', 'Looking.'],
    ['tool-clock', 'output-available', INPUT, `Noon ${n}`],
    ['text', 'It is noon.'],
  ],
];

async function open(loadMessages, options = {}) {
  const tab = await openTab(fakeServer().backend({ loadMessages, ...options }));
  await settle();
  return tab;
}

describe.each(Object.entries(TURNS))('%s', (_, turn) => {
  test('become one reply for each turn, though the calls share an id', async () => {
    const rows = [1, 2].flatMap((n) => turn(n, 'call_0'));
    const before = JSON.stringify(rows);
    const tab = await open(() => rows);
    expect(tab.snapshot().error).toBeUndefined();
    expect(tab.messages().map(gist)).toEqual([1, 2].flatMap(cleanTurn));
    expect(JSON.stringify(rows)).toBe(before);
  });
});

test.each([3, 4, 5, 6, 7])('pages of %i rows cut no call from its result', async (size) => {
  const turns = [1, 2, 3, 4, 5];
  const rows = turns.flatMap((n) => langChain(n, `c${n}`));
  const backend = fakeServer().backend({ loadMessages: (read) => pageOf(rows, read).messages });
  const tab = await openTab(backend, { settings: { pageSize: size } });
  await settle();
  for (let page = 0; page < rows.length && tab.snapshot().hasOlder; page++) {
    await done(tab.chat.loadOlder());
  }
  expect(tab.messages().map(gist)).toEqual(turns.flatMap(cleanTurn));
});

test('a reply that streamed is confirmed by its rows, and shows once', async () => {
  const keep = (message) =>
    message.role === 'user'
      ? { type: 'human', id: message.id, content: textsOf([message])[0] }
      : { type: 'ai', id: 'theirs', content: textsOf([message])[0] };
  const tab = await openTab(fakeServer({ keep }).backend());
  await tab.send('Hi');
  expect([tab.texts(), tab.states()]).toEqual([['Hi', 'Reply 1'], confirmed(2)]);
});

test('a result that failed is an error', async () => {
  const rows = langChain(1, 'c1');
  rows[2].status = 'error';
  const tab = await open(() => rows);
  const call = tab.messages()[1].parts.find(({ type }) => type === 'tool-clock');
  expect(call).toMatchObject({ state: 'output-error', errorText: 'Noon 1' });
});

test('reasoning that nothing followed is still shown', async () => {
  const tab = await open(() => TURNS['AG-UI messages'](1, 'c1').slice(0, 2));
  expect(tab.messages().map(gist)).toEqual([cleanTurn(1)[0], ['assistant', ['reasoning', 'Hm']]]);
});

test('calls of tools named "call" and "result" stay as they are', async () => {
  const call = (name) => ({
    type: `tool-${name}`,
    toolCallId: name,
    state: 'output-available',
    input: INPUT,
    output: 1,
  });
  const parts = [call('call'), call('result'), call('invocation')];
  const tab = await open(() => [row('q', 'user', 'Hi'), { id: 'a', role: 'assistant', parts }]);
  expect(tab.messages()[1].parts).toEqual(parts);
});

test.each([
  ['in `data`', (rows) => ({ data: rows, error: null })],
  ['in `items`', (rows) => ({ items: rows, nextCursor: null })],
  ['in `data.messages`', (rows) => ({ ok: true, data: { messages: rows } })],
  ['in `messages`, beside other lists', (rows) => ({ messages: rows, data: [1], items: [2] })],
  ['in a class of its own', (rows) => ({ toJSON: () => ({ data: rows }) })],
  ['with `_id`', (rows) => rows.map(({ id, ...rest }) => ({ _id: id, ...rest }))],
  ['with `_id.$oid`', (rows) => rows.map(({ id, ...rest }) => ({ _id: { $oid: id }, ...rest }))],
  ['with roles in capitals', (rows) => rows.map((it) => ({ ...it, role: it.role.toUpperCase() }))],
  ['with parts as JSON', (rows) => rows.map((it) => ({ ...it, parts: JSON.stringify(it.parts) }))],
])('rows %s give what the clean form gives', async (_, change) => {
  const tab = await open(() => change(conversation(4)));
  expect(tab.snapshot().error).toBeUndefined();
  expect(tab.messages()).toMatchObject(conversation(4));
});

test.each([
  [{ data: [], items: [] }, 'but { data, items }'],
  [{ data: null, error: 'No such table' }, 'but { data, error }'],
  ['[]', 'but string'],
  [[{ id: 'a', role: 'user', content: { text: 'Hi' } }], 'no `content` that is text or a list'],
])('%j gets an error that says what was found', async (history, words) => {
  const tab = await open(() => history);
  expect(tab.snapshot().error?.message).toContain(words);
  expect(tab.messages()).toEqual([]);
});
