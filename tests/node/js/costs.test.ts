// What a delta and an idle client cost, in counts. The server and IndexedDB are doubles.

import { expect, onTestFinished, test, vi } from 'vitest';
import { loaded, openHttp, row, saved, textOf, texts } from './support/client.ts';
import { opening } from './support/server.ts';
import { traffic } from './support/traffic.ts';

const DELTA = 'word';
const DELTAS = 20;
const KINDS = ['in', 'out', 'journal'];
/** Offsets and counters gain a few digits. */
const SLACK_BYTES = 32;

function liveReply(text) {
  const { readable, writable } = new TextEncoderStream();
  const writer = writable.getWriter();
  const add = (chunk) => void writer.write(`data: ${JSON.stringify(chunk)}\n\n`).catch(() => {});
  opening('r1', text).forEach(add);
  return {
    response: new Response(readable, { headers: { 'content-type': 'text/event-stream' } }),
    add: (delta) => add({ type: 'text-delta', id: 'text', delta }),
  };
}

/** The bytes that a delta moves, when each has a snapshot and a write of its own. */
async function costOfDelta(account, { messages, letters }) {
  const settings = { pageSize: 1_000, journalTimeoutMs: 60_000 };
  const options = { savedBy: 'both', history: 'last' };
  const { client, chat, server } = openHttp(options, { account, settings });
  const shown = () => textOf(chat.getSnapshot().messages.at(-1));
  for (let n = 0; n < messages; n++) {
    server.rows().push(row(`old-${n}`, n % 2 ? 'assistant' : 'user', `Message ${n}`));
  }
  await loaded(chat);
  await saved(chat, messages);

  let text = 'x'.repeat(letters);
  const reply = liveReply(text);
  server.once('start', ({ body }) => {
    server.rows().push(...body.messages);
    return reply.response;
  });
  chat.sendMessage('Hi');
  await expect.poll(shown).toBe(text);
  await expect.poll(() => chat.getSnapshot().messages.at(-1).save.onDevice).toBe(true);

  async function stream() {
    for (let n = 0; n < DELTAS; n++) {
      const { commits } = traffic;
      text += DELTA;
      reply.add(DELTA);
      await expect.poll(() => shown() === text && traffic.commits > commits).toBe(true);
    }
  }
  // These let the work of starting the turn end.
  await stream();
  const before = { ...traffic };
  await stream();
  const costs = KINDS.map((kind) => [kind, (traffic[kind] - before[kind]) / DELTAS]);
  client.dispose();
  return Object.fromEntries(costs);
}

test.for([
  ['thread', { messages: 500, letters: 1 }],
  ['reply', { messages: 2, letters: 100_000 }],
])('a delta moves no more bytes in a long %s', async ([, shape]) => {
  const short = await costOfDelta('a', { messages: 2, letters: 1 });

  const long = await costOfDelta('b', shape);

  for (const kind of KINDS) {
    expect(short[kind], `The count of '${kind}' misses the delta`).toBeGreaterThan(DELTA.length);
    expect(long[kind], kind).toBeLessThan(short[kind] + SLACK_BYTES);
  }
});

test('a lone delta reaches the snapshot without JSON, and leaves the last one as it was', async () => {
  const { chat, server } = openHttp();
  await loaded(chat);
  const reply = liveReply('One');
  server.once('start', () => reply.response);
  chat.sendMessage('Hi');
  await expect.poll(() => texts(chat)).toEqual(['Hi', 'One']);
  const before = chat.getSnapshot();
  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());

  reply.add(' "two"\n');

  await expect.poll(() => texts(chat)).toEqual(['Hi', 'One "two"\n']);
  expect(parse.mock.calls.filter(([json]) => json.includes('two'))).toEqual([]);
  expect(before.messages.map(textOf)).toEqual(['Hi', 'One']);
});

/** Timers never fire, so one that is not cleared stays in the set. */
function holdTimers() {
  const pending = new Set();
  let last = 0;
  const set = () => pending.add(++last) && last;
  for (const name of ['setTimeout', 'setInterval']) vi.stubGlobal(name, set);
  for (const name of ['clearTimeout', 'clearInterval']) {
    vi.stubGlobal(name, (id) => pending.delete(id));
  }
  return { pending, count: () => last };
}

test.for(['device', 'client', 'server', 'both'])(
  'saved by %s, a settled client has no timer and makes no request',
  async (savedBy) => {
    const timers = holdTimers();
    const { client, chat, server } = openHttp({ savedBy });
    await loaded(chat);

    await chat.sendMessage('Hi');
    await saved(chat);
    const requests = server.requests.length;

    await expect.poll(() => timers.pending.size).toBe(0);
    expect(timers.count()).toBeGreaterThan(0);
    // Its answer comes from the journal, after all that was already under way.
    await client.listUnsaved();
    expect([timers.pending.size, server.requests.length]).toEqual([0, requests]);
  },
);
