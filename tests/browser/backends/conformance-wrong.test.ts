// The suite must fail for a backend that is wrong. Each of these is memoryBackend with one mistake.

import { expect, test } from './conformance-fixture.ts';

/** Runs in the page. */
async function defineWrongBackend(mistake) {
  const right = (await import('replykeep/testing')).memoryBackend({ wordDelayMs: 5 });
  const mapEvents = (change) => (request) => {
    const transform = (event, output) => output.enqueue(change(event));
    const { stream } = right.startTurn(request);
    return { stream: stream.pipeThrough(new TransformStream({ transform })) };
  };
  const renamed = (request) => ({ ...request, message: { ...request.message, id: `${++count}` } });
  let count = 0;
  let soFar = '';
  const mistakes = {
    'forgets what it saves': { saveMessage: () => {} },
    'sends cumulative text as deltas': {
      facts: { ...right.facts, savedBy: { prompts: 'client', replies: 'server' } },
      startTurn: mapEvents((event) => {
        soFar += event.delta ?? '';
        return event.delta ? { ...event, delta: soFar } : event;
      }),
    },
    'gives the newest row first': {
      loadMessages: ({ threadId }) => right.rows(threadId).reverse(),
    },
    'ignores `before`': {
      loadMessages: (request) => right.loadMessages({ ...request, before: undefined }),
    },
    'gives only its newest rows': {
      loadMessages: (request) => right.loadMessages({ ...request, before: undefined, limit: 2 }),
    },
    'never says `hasOlder`': { loadMessages: (request) => right.loadMessages(request).messages },
    'escapes what it stores': {
      saveMessage: (request) =>
        right.saveMessage(JSON.parse(JSON.stringify(request).replaceAll('<', '&lt;'))),
    },
    'reads one thread for all': {
      loadMessages: (request) => {
        window.firstThread ??= request.threadId;
        return right.loadMessages({ ...request, threadId: window.firstThread });
      },
    },
    'claims idempotent saves, but appends': {
      saveMessage: (request) => right.saveMessage(renamed(request)),
    },
    'claims idempotent turns, but generates again': {
      facts: { ...right.facts, idempotentTurns: true },
    },
    'always says that a turn is running': { resumeTurn: () => ({}) },
    'deletes nothing': { deleteMessage: () => {} },
  };
  window.createBackend = () => ({ ...right, ...mistakes[mistake] });
}

const STORED = 'a reply is stored as it was streamed';
const PAGES = 'repeated prompts stay apart, in order and across pages';

for (const [mistake, check, complaint] of [
  ['forgets what it saves', STORED, 'all complete and confirmed'],
  ['sends cumulative text as deltas', STORED, 'has stored other text'],
  ['gives the newest row first', STORED, 'a second client to show'],
  ['gives only its newest rows', PAGES, 'older'],
  ['escapes what it stores', 'a prompt keeps its quotes, markup and emoji', '&lt;b>'],
  ['reads one thread for all', 'two threads do not mix', 'all complete and confirmed'],
  ['claims idempotent saves, but appends', 'an idempotent save of a stored row adds none', 'user'],
  [
    'claims idempotent turns, but generates again',
    'a start whose answer is lost makes one reply',
    'each with one reply',
  ],
  ['always says that a turn is running', 'resumeTurn gives null when no turn is running', '{}'],
  ['deletes nothing', 'deleteMessage removes one row, and may be repeated', 'Expected the rows'],
]) {
  test(`the suite fails a backend that ${mistake}`, async ({ app, suite }) => {
    await app.page.evaluate(defineWrongBackend, mistake);

    expect(await suite.run(check, 3000)).toEqual({ [check]: expect.stringContaining(complaint) });
  });
}

for (const habit of ['ignores `before`', 'never says `hasOlder`']) {
  test(`the suite passes a backend that ${habit}, as every row is reached`, async ({
    app,
    suite,
  }) => {
    await app.page.evaluate(defineWrongBackend, habit);

    expect(await suite.run(PAGES, 3000)).toEqual({ [PAGES]: 'passed' });
  });
}
