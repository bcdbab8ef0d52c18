// The conformance checks of what a store keeps, each against a small backend with one fault.

import { describe, expect, test } from 'vitest';
import { conformanceChecks } from '../../../js/tools/testing/index.ts';
import './support/client.ts';

const TOOL = 'a tool turn is stored with its calls and their results';
const TEXT = 'long and non-ASCII text is stored whole';
const PAGES = 'a thread longer than a page is read to its start';
const EDIT = 'an edit replaces its prompt and all that follows';
const REGENERATION = 'a regenerated row has only the new text';

const toolPrompt = 'What is the weather?';
const text = (text) => ({ type: 'text', text });
const CALL = {
  type: 'tool-weather',
  toolCallId: 'call',
  state: 'output-available',
  input: { city: 'Oslo' },
  output: 'Rain',
};

const SOUND = {
  facts: {},
  say: (number, prompt) => `Reply ${number} to ${prompt.slice(0, 60)}.`,
  /** Gives the rows that a turn's reply is added to. */
  begin(rows, prompt, _trigger) {
    const index = rows.findIndex(({ id }) => id === prompt.id);
    return [...(index < 0 ? rows : rows.slice(0, index)), prompt];
  },
  end: (rows, reply) => [...rows, reply],
  read(rows, { limit, before }) {
    const index = rows.findIndex(({ id }) => id === before);
    const older = index < 0 ? rows : rows.slice(0, index);
    return { messages: older.slice(-limit), hasOlder: older.length > limit };
  },
};

/** A double of a server that stores both messages of a turn itself. */
function backendWith(habits) {
  const { facts, say, begin, end, read } = { ...SOUND, ...habits };
  const threads = new Map();
  let turns = 0;
  return {
    facts: { savedBy: 'server', edits: true, ...facts },
    startTurn({ threadId, messages, trigger }) {
      const prompt = messages.at(-1);
      const asked = prompt.parts[0].text;
      const step = asked === toolPrompt ? [text('Let me look.'), CALL] : [];
      const parts = [...step, text(say(++turns, asked))];
      const reply = { id: `reply-${turns}`, role: 'assistant', parts };
      threads.set(threadId, end(begin(threads.get(threadId) ?? [], prompt, trigger), reply));
      const events = parts.map((part) => ({ type: 'part', part }));
      return { events: [{ type: 'start', messageId: reply.id }, ...events, { type: 'finish' }] };
    },
    loadMessages: (request) => read(threads.get(request.threadId) ?? [], request),
  };
}

/** Gives 'passed', or else the reason why it was skipped. */
async function run(name, habits = {}, options = {}) {
  const backend = backendWith(habits);
  const skips = [];
  const onSkip = (skip) => skips.push(skip);
  const checks = conformanceChecks({
    createBackend: () => backend,
    toolPrompt,
    onSkip,
    ...options,
  });
  const result = await checks.find((check) => check.name === name).run();
  expect(skips.map((skip) => skip.name)).toEqual(result === 'skipped' ? [name] : []);
  return skips[0]?.reason ?? result;
}

const storing = (change) => ({
  end: (rows, reply) => [...rows, { ...reply, parts: change(...reply.parts) }],
});

const column = (change) => ({
  read: (rows) => rows.map((row) => ({ ...row, parts: [text(change(row.parts[0].text, row))] })),
});

/** A prompt that it knows keeps its text, and the new reply is added to the old one's row. */
const ONLY_APPENDS = {
  begin: (rows, prompt) => (rows.some(({ id }) => id === prompt.id) ? rows : [...rows, prompt]),
  end(rows, reply) {
    const last = rows.at(-1);
    if (last.role === 'user') return [...rows, reply];
    return rows.with(-1, { ...last, parts: [...last.parts, ...reply.parts] });
  },
};

const STYLES = {
  'keeps the contract': {},
  'stores a row for each step, under other ids': {
    end: (rows, { id, role, parts }) => [
      ...rows,
      ...[parts.slice(0, -1), parts.slice(-1)]
        .filter((step) => step.length > 0)
        .map((parts, step) => ({ id: `response-${id}-${step}`, role, parts })),
    ],
  },
  'stores replies under the id ""': { end: (rows, reply) => [...rows, { ...reply, id: '' }] },
  'gives all rows at once': { read: (rows) => rows },
};

describe.for(Object.entries(STYLES))('a backend that %s', ([, habits]) => {
  test.for([TOOL, TEXT, PAGES, EDIT, REGENERATION])('passes: %s', async (name) => {
    expect(await run(name, habits)).toBe('passed');
  });
});

test.concurrent.for([
  ['drops calls', TOOL, storing((a, _, b) => [a, b]), /lacks the call of 'weather'.*every step/],
  [
    'drops results',
    TOOL,
    storing((a, call, b) => [a, { ...call, state: 'input-available', output: undefined }, b]),
    /lacks its result.*every step/,
  ],
  ['drops the text before a call', TOOL, storing((_, ...rest) => rest), /not all the text/],
  [
    'stores a call twice',
    TOOL,
    storing((a, call, b) => [a, call, { ...call, toolCallId: 'again' }, b]),
    /more than was streamed/,
  ],
  ['cuts long text', TEXT, column((it) => it.slice(0, 4096)), /prompt was cut to 4096.*no limit/],
  [
    'has no room for emoji',
    TEXT,
    column((it) => it.replace(/[\u{10000}-\u{10ffff}]/gu, '?')),
    /prompt has "\?\?.*utf8mb4/,
  ],
  [
    'garbles only replies',
    TEXT,
    column((it, { role }) => (role === 'user' ? it : it.replace(/\P{ASCII}/gu, '?'))),
    /reply has "\?\?.*UTF-8/,
  ],
  [
    'gives its newest 10 rows',
    PAGES,
    { read: (rows) => rows.slice(-10) },
    /10 of the 12.*default limit/,
  ],
  ["keeps an edited prompt's text", EDIT, ONLY_APPENDS, /the prompts \[.*number 1.*`truncate`/],
  [
    'cuts nothing on an edit',
    EDIT,
    {
      begin: (rows, prompt) =>
        rows.some(({ id }) => id === prompt.id)
          ? rows.map((row) => (row.id === prompt.id ? prompt : row))
          : [...rows, prompt],
    },
    /edited.*number 2.*delete all that follows/,
  ],
  ['adds to the old row', REGENERATION, ONLY_APPENDS, /old reply's text too.*a row of its own/],
  [
    'adds the same text to the old row',
    REGENERATION,
    { ...ONLY_APPENDS, say: () => 'Hello.' },
    /old reply's text too/,
  ],
])('a backend that %s fails', async ([, name, habits, complaint], { expect }) => {
  await expect(run(name, habits, { timeoutMs: 3000 })).rejects.toThrow(complaint);
});

test.for([
  [/No toolPrompt/, TOOL, {}, { toolPrompt: undefined }],
  [/called no tool/, TOOL, {}, { toolPrompt: 'Hello.' }],
  [/does not say edits/, EDIT, { facts: { edits: false } }],
  [/regenerate: 'never'/, REGENERATION, { facts: { regenerate: 'never' } }],
  [
    /same text and id/,
    REGENERATION,
    { say: () => 'Hello.', end: (rows, reply) => [...rows, { ...reply, id: '' }] },
    { timeoutMs: 3000 },
  ],
  [/has no stopTurn/, 'a stop causes no error, and the next turn works'],
])('a check that cannot be made is skipped with its reason: %s', async ([reason, ...given]) => {
  expect(await run(...given)).toMatch(reason);
});
