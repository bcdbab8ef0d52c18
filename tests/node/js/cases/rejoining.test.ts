// Text reaches the page a second time, or only from some point on.

import { describe, expect, test } from 'vitest';
import { lastAssistantMessageIsCompleteWithToolCalls } from '../../../../js/index.ts';
import { callEvents, RUN_FINISHED, RUN_STARTED, textEvents } from './support/ag-ui.ts';
import { pass, SECOND, settle, until } from './support/clock.ts';
import { confirmed, textOf } from './support/messages.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { CRASH } from './support/turn.ts';
import { CLOSE, CUT, heartbeats, pause, play } from './support/wire.ts';

describe('a resumed stream that is only the tail', () => {
  const HEAD = 'Boil the water. ';
  const TAIL = 'Then add the leaves, and wait for three minutes.';
  const tail = (id) => [
    { type: 'text-start', id },
    { type: 'text-delta', id, delta: TAIL },
    { type: 'text-end', id },
    { type: 'finish' },
  ];

  function expectHeadKept(tab, savedBy) {
    const shown = tab.snapshots.flatMap(({ messages }) => messages.slice(1));
    expect(shown.map(textOf).filter((text) => text && !text.startsWith(HEAD))).toEqual([]);
    expect(tab.messages()).toHaveLength(2);
    if (['server', 'both'].includes(savedBy)) {
      expect(tab.texts()).toEqual(['One', HEAD + TAIL]);
      expect(tab.last()).toMatchObject({ outcome: 'complete', save: { state: 'confirmed' } });
    } else expect(shown.map(({ outcome }) => outcome)).not.toContain('complete');
  }

  describe.each(EVERY_SAVED_BY)('under %s leaves the head', (savedBy) => {
    test.each([
      ["if it has the reply's id", CUT, [{ type: 'start', messageId: 'r1' }, ...tail('text-2')]],
      ['if it has a start with no id', CUT, [{ type: 'start' }, ...tail('other')]],
      ['if it has no start', CUT, tail('text-2')],
      ['if it begins inside a part', CUT, tail('text-2').slice(1)],
      ['after a clean close', CLOSE, [{ type: 'start', messageId: 'r1' }, ...tail('text-2')]],
    ])('%s', async (_, loss, resumed) => {
      const server = fakeServer({ savedBy, replies: [[HEAD, loss, pause(5 * SECOND), TAIL]] });
      const tab = await openTab(server.backend());
      server.once('resume', (request) => play(request, resumed));
      await tab.send('One');
      expectHeadKept(tab, savedBy);
    });

    test('after a reload', async () => {
      const server = fakeServer({ savedBy, replies: [[HEAD, pause(5 * SECOND), TAIL]] });
      const first = await openTab(server.backend());
      first.chat.sendMessage('One');
      await until(() => first.message(HEAD));
      const resumed = [{ type: 'start', messageId: 'r1' }, ...tail('text-2')];
      server.once('resume', (request) => play(request, resumed));
      const tab = await first.reload();
      await settle();
      expectHeadKept(tab, savedBy);
    });
  });
});

describe('rejoining a finished run that gives heartbeats for ever', () => {
  for (const [loss, script, next] of [
    ['a cut', ['Half, ', CUT, 'and whole.'], (tab) => tab],
    ['a reload', ['Half, ', pause(1500), 'and whole.'], (tab) => tab.reload()],
  ]) {
    test(`after ${loss} ends with the stored reply`, async () => {
      const server = fakeServer({ replies: [script] });
      const first = await openTab(server.backend());
      server.on.resume = (request) => heartbeats(request, 10 * SECOND);
      first.chat.sendMessage('One');
      await until(() => first.message('Half, '));
      const tab = await next(first);
      await settle();
      expect(tab.snapshot().status).toBe('ready');
      expect(tab.texts()).toEqual(['One', 'Half, and whole.']);
      expect(tab.states()).toEqual(confirmed(2));
    });
  }
});

describe('pushes with no numbers lose no word to a reload', () => {
  /** A double of a server that pushes to whichever page is connected, and replays nothing. */
  function pushingServer() {
    const sinks = new Set();
    const backend = {
      startTurn: () => ({ turnKey: 'turn-1' }),
      resumeTurn: ({ turnKey }) => (turnKey ? { turnKey } : null),
      connect(sink) {
        sinks.add(sink);
        sink.connected();
        return () => sinks.delete(sink);
      },
    };
    async function push(...events) {
      for (const event of events) {
        await pass(100);
        for (const sink of sinks)
          sink.events({ threadId: 't1', turnKey: 'turn-1', events: [event] });
      }
    }
    return { backend, push };
  }

  const deltas = (words) => words.map((delta) => ({ type: 'text-delta', delta }));

  test.each([
    [
      ['Do', ' not', ' touch.', ' Do'],
      [' not', ' open', ' it.'],
    ],
    [['Do not touch. Do'], [' not', ' open', ' it.']],
    [
      ['ha', 'ha'],
      ['ha', 'ha', '!'],
    ],
    [
      ['Row 1: yes. ', 'Row 2: '],
      ['yes. ', 'Row 3: no.'],
    ],
    [['One, ', 'two, '], ['three.']],
  ])('between %j and %j', async (before, after) => {
    const { backend, push } = pushingServer();
    const first = await openTab(backend);
    first.chat.sendMessage('One');
    await push(...deltas(before));
    const tab = await first.reload();
    await push(...deltas(after), { type: 'finish' });
    await settle();
    expect(tab.texts()).toEqual(['One', [...before, ...after].join('')]);
  });
});

describe("an AG-UI snapshot of the whole thread, in the run after a page's tool,", () => {
  const ANSWER = { id: 'm2', role: 'assistant', content: 'You are in Lisbon.' };
  const answer = textEvents(ANSWER.id, ANSWER.content);
  const snapshot = (messages) => ({ type: 'MESSAGES_SNAPSHOT', messages });
  const renamed = (messages) => messages.map((each, n) => ({ ...each, id: `server-${n}` }));

  test.each([
    ['before the answer', (posted) => [snapshot(posted), ...answer]],
    ['after the answer', (posted) => [...answer, snapshot([...posted, ANSWER])]],
    ['in place of the answer', (posted) => [snapshot([...posted, ANSWER])]],
    ['on both sides', (posted) => [snapshot(posted), ...answer, snapshot([...posted, ANSWER])]],
    ["under the server's own ids", (posted) => [...answer, snapshot(renamed([...posted, ANSWER]))]],
  ])('doubles nothing %s', async (_, secondRun) => {
    const server = fakeServer({ savedBy: 'device' });
    const firstRun = [...textEvents('m1', 'Let me look. '), ...callEvents('m1', 'c1', 'locate')];
    server.on.start = (request) => {
      const events = server.got('start').length > 1 ? secondRun(request.body.messages) : firstRun;
      return play(request, [RUN_STARTED, ...events, RUN_FINISHED]);
    };
    const tab = await openTab(server.backend({ format: 'ag-ui' }), {
      onToolCall: ({ toolCall }) =>
        tab.chat.addToolOutput({ toolCallId: toolCall.toolCallId, output: 'Lisbon' }),
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
    });
    await tab.send('Where am I?');
    expect(tab.texts()).toEqual(['Where am I?', 'Let me look. You are in Lisbon.']);
    expect(tab.last().parts.filter(({ toolCallId }) => toolCallId)).toHaveLength(1);
    expect(server.got('start')).toHaveLength(2);
  });
});

test.each(EVERY_SAVED_BY)(
  'a replay from the start completes a reply, under %s',
  async (savedBy) => {
    const replies = [['Half, ', CUT, 'more, ', pause(5 * SECOND), 'and whole.']];
    const tab = await openTab(fakeServer({ savedBy, replies }).backend());
    await tab.send('One');
    expect(tab.texts()).toEqual(['One', 'Half, more, and whole.']);
    expect(tab.last()).toMatchObject({ outcome: 'complete', save: { state: 'confirmed' } });
  },
);

describe.each(['server', 'both'])('under %s, a tail that is off screen', (savedBy) => {
  async function resumeWithTail(script) {
    const server = fakeServer({ savedBy, replies: [['Boil the water. ', ...script]] });
    const tab = await openTab(server.backend());
    server.once('resume', (request) =>
      play(request, [
        { type: 'start', messageId: 'r1' },
        { type: 'text-start', id: 'tail' },
        { type: 'text-delta', id: 'tail', delta: 'Then pour.' },
        { type: 'finish' },
      ]),
    );
    await tab.send('One');
    return tab.reload();
  }

  test('can be had if the store never gets the reply', async () => {
    const tab = await resumeWithTail([CRASH]);
    expect(tab.last().received).toBe('Boil the water. Then pour.');
  });

  test('is dropped once the store has the whole reply', async () => {
    const tab = await resumeWithTail([CUT, pause(5 * SECOND), 'Wait. Then pour.']);
    expect(tab.texts()[1]).toBe('Boil the water. Wait. Then pour.');
    expect(tab.last().received).toBeUndefined();
  });
});
