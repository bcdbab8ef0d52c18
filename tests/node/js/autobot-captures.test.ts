// Exchanges recorded with AutoBot's own code. `REPLYKEEP_CAPTURES` names the folder that has them.
// The double must give the same answers, and the adapter must read the recorded ones.

import { describe, expect, test } from 'vitest';
import { autoBotBackend } from '../../../js/backends/autobot/index.ts';
import { startAutoBot } from '../../../www/doubles/autobot/index.ts';
import {
  exchangesOf,
  folder,
  isTurn,
  lastRowsOf,
  Normaliser,
  play,
  rowsOf,
  scriptOf,
} from './support/autobot-captures.ts';
import { loaded, open, saved, textOf, texts } from './support/client.ts';

const CAPTURES = [
  'backfill',
  'deleted',
  'model-fails',
  'queued-after-tool-turn',
  'repair',
  'repeated-prompt',
  'repro',
  'respond-tool',
  'self-reflection',
  'slash-and-exit',
  'slow-model',
  'stop',
  'stop-then-backfill',
  'thought',
];

const recorded = test.extend({
  bot: async ({ skip }, use) => {
    skip(!folder, 'Set REPLYKEEP_CAPTURES to a folder of recorded exchanges.');
    const bot = await startAutoBot();
    await use(bot);
    await bot.close();
  },
});

/** When the server wrote each of its rows, in that order. */
function writeTimesOf(exchanges) {
  const rows = exchanges.flatMap(rowsOf).filter(({ metadata }) => !metadata?.replykeep);
  const timestamps = new Map(rows.map(({ id, timestamp }) => [id, timestamp]));
  return [...timestamps.values()].map((it) => Date.parse(`${it.replace(' ', 'T')}Z`));
}

recorded.for(CAPTURES)('the double answers as AutoBot did: %s', async (name, { bot }) => {
  const exchanges = exchangesOf(name);
  const times = writeTimesOf(exchanges);
  bot.store.now = () => times.shift();
  const [theirs, ours] = [new Normaliser(), new Normaliser()];

  for (const exchange of exchanges) {
    const { request, response } = exchange;
    if (isTurn(exchange)) {
      const drafts = scriptOf(response.frames ?? []);
      bot.model.script(...drafts);
      bot.faults.set('reject-draft', drafts.length - 1);
    }
    // The recording does not show the cache expire, nor the turns that a backfill mends.
    if (name === 'repeated-prompt' && exchange === exchanges.at(-1)) bot.faults.set('cold-read', 1);
    if (name === 'backfill' && exchange === exchanges[1]) {
      bot.store.sessions.set([...bot.store.sessions.keys()][0], rowsOf(exchange));
    }

    const answer = await play(bot.url, theirs.translate(request, ours));

    const { aborted, ...expected } = response;
    if (aborted) delete answer.frames;
    expect(ours.of(answer), `${request.method} ${request.path}`).toEqual(theirs.of(expected));
  }
});

describe('the adapter', () => {
  const NO_REPLY = 'AutoBot ended the turn without a reply.';
  const isText = ({ type }) => type === 'text';

  /** The text and the error that the user gets from these frames. */
  async function watch(frames) {
    const body = frames.map((frame) => `data: ${JSON.stringify(frame)}\n\n`).join('');
    const fetch = async () =>
      new Response(body, { headers: { 'content-type': 'text/event-stream' } });
    const { startTurn } = autoBotBackend({ baseUrl: '/', fetch });
    const { chat } = open({ startTurn }, { account: crypto.randomUUID() });
    await chat.sendMessage({ text: 'Hi' });
    const { messages, error } = chat.getSnapshot();
    return {
      texts: messages[1]?.parts.filter(isText).map(({ text }) => text) ?? [],
      error: error?.message,
    };
  }

  /** The thread on a double that holds these rows. */
  async function openWith(bot, rows) {
    bot.store.sessions.set('t1', rows);
    const { chat } = open(autoBotBackend({ baseUrl: bot.url, repair: true }));
    await loaded(chat);
    return chat;
  }

  recorded.for(CAPTURES)(
    'shows what each turn said, or why it failed: %s',
    async (name, { bot: _ }) => {
      for (const { response } of exchangesOf(name).filter(({ response }) => response.frames)) {
        const messages = [...new Map(response.frames.map((it) => [it.id, it])).values()];
        const said = messages
          .filter(({ type }) => type === 'response')
          .map(({ content }) => content.replace(/\[(THOUGHT|PLANNING)$|<TOOL_CALL.*/, '').trim())
          .filter(Boolean);
        const failure = messages.find(({ type }) => type === 'error')?.content;

        expect(await watch(response.frames)).toEqual({
          texts: said,
          error: failure ?? (said.length > 0 ? undefined : NO_REPLY),
        });
      }
    },
  );

  recorded("reads a slash command's answer as text", async ({ bot }) => {
    const rows = lastRowsOf('slash-and-exit');

    expect(texts(await openWith(bot, rows))).toEqual(rows.map(({ text }) => text));
  });

  recorded('repairs the chat in which two turns share a second', async ({ bot }) => {
    const rows = lastRowsOf('queued-after-tool-turn');
    const chat = await openWith(bot, rows);

    const report = await chat.backfill([{ prompt: rows.at(-1).text, reply: 'Found.' }]);

    expect(report.placed).toEqual([0]);
    expect(bot.rows('t1').map(({ text }) => text)).toEqual([
      ...rows.map(({ text }) => text),
      'Found.',
    ]);
  });

  recorded('completes the reply that was stored as interrupted', async ({ bot }) => {
    const [prompt, half] = lastRowsOf('stop-then-backfill');
    const chat = await openWith(bot, [prompt, half]);
    const reply = `${half.text} and the rest`;

    expect((await chat.backfill([{ prompt: prompt.text, reply }])).placed).toEqual([0]);

    await saved(chat);
    expect(textOf(chat.getSnapshot().messages[1])).toBe(reply);
    expect(bot.rows('t1').map(({ text }) => text)).toEqual([prompt.text, reply]);
  });
});
