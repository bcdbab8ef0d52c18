// Kills the whole browser in the middle of replies that no server keeps.

import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, textOf, until } from './support/fixtures.ts';
import { launchKillable, reportWhatIsShown } from './support/killable.ts';

const KILLS = 50;
const SEED = Number(process.env.REPLYKEEP_SEED ?? 1);
const WORDS = 30;
const WORD_MS = 20;
/** The default of `journalIntervalMs`, which the test leaves alone. */
const INTERVAL_MS = 200;
/** How often the page looks at its clock. A timer is taken to be punctual within two of these. */
const TICK_MS = 20;

function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Opens the thread, and gives what the device had of it. */
async function restore(page, server) {
  await page.goto(`${server.url}/tests/browser/e2e/support/bare.html`);
  const snapshot = await page.evaluate(async () => {
    // Past this timeout a prompt would go out unjournaled, and a busy machine must not cause that.
    window.start({ backend: {}, settings: { journalTimeoutMs: 60_000, absentSpanMs: 1 } });
    window.chat = window.client.thread('t1');
    return new Promise((resolve) => {
      window.chat.subscribe(() => {
        const { loading, messages, error } = window.chat.getSnapshot();
        if (!loading) resolve({ messages, errorCode: error?.code });
      });
    });
  });
  expect(snapshot.errorCode).not.toBe('storage');
  return snapshot.messages.map((message) => ({ ...message, text: textOf(message) }));
}

/** Sends a prompt, and kills the browser `delay` ms after the model has been asked. */
async function killMidReply(browser, server, number, delay) {
  const prompt = `Prompt ${number}`;
  const reply = Array.from({ length: WORDS }, (_, word) => `r${number}w${word}`).join(' ');
  const reports = [];
  const release = server.hold(reply);
  await browser.page.exposeFunction('report', (report) => void reports.push(report));
  await browser.page.evaluate(reportWhatIsShown, TICK_MS);
  await browser.page.evaluate((text) => void window.chat.sendMessage(text), prompt);
  await until(() => server.modelCalls.length).toBe(number + 1);
  const pace = setInterval(() => release(1), WORD_MS);
  await sleep(delay);
  clearInterval(pace);
  const killedAt = Date.now();
  await browser.kill();
  return { prompt, reply, reports, killedAt };
}

/** For how long the oldest lost text had been on screen, by both of the page's clocks. */
function lossOf({ reports, killedAt }, kept) {
  const firstLost = reports.find(({ length }) => length > kept.length);
  if (!firstLost) return { wallMs: 0, ownMs: 0 };
  return { wallMs: killedAt - firstLost.at, ownMs: reports.at(-1).own - firstLost.own };
}

test(`${KILLS} kills lose no prompt, and at most one journal interval of text`, async ({
  server,
  launchOptions,
  profile,
}) => {
  test.setTimeout(KILLS * 15_000);
  server.faults.set({ stockRoute: true });
  const random = randomFrom(SEED);
  const losses = [];
  let [survivors, turn] = [[], undefined];

  for (let number = 0; number <= KILLS; number++) {
    const browser = await launchKillable(profile, launchOptions);
    try {
      const messages = await restore(browser.page, server);
      const texts = messages.map(({ text }) => text);
      if (turn) {
        const kept = texts[survivors.length + 1] ?? '';
        const start = turn.reply.slice(0, kept.length);
        expect(texts, `After kill ${number}`).toEqual(
          [...survivors, turn.prompt, start].filter(Boolean),
        );
        if (kept && kept !== turn.reply) expect(messages.at(-1).outcome).not.toBe('complete');
        losses.push({ ...lossOf(turn, kept), shown: turn.reports.at(-1)?.length ?? 0 });
      }
      survivors = texts;
      // The range reaches a little past the end of the reply, where its records are rewritten.
      const delay = random() * (WORDS + 5) * WORD_MS;
      if (number < KILLS) turn = await killMidReply(browser, server, number, delay);
    } finally {
      await browser.kill();
    }
  }

  const sorted = (field) => losses.map((loss) => Math.round(loss[field])).sort((a, b) => a - b);
  const [wall, own] = [sorted('wallMs'), sorted('ownMs')];
  const median = wall[KILLS / 2];
  console.log(
    `Seed ${SEED}: ${wall.filter(Boolean).length} of ${KILLS} kills lost text. By the wall clock,`,
    `the median loss was ${median} ms and the worst ${wall.at(-1)} ms.`,
    `Without writes under way and stalls of the page, the worst was ${own.at(-1)} ms.`,
  );
  expect(server.modelCalls).toHaveLength(KILLS);
  expect(losses.filter(({ shown }) => shown > 0).length).toBeGreaterThan(KILLS / 2);
  expect(own.at(-1)).toBeLessThanOrEqual(INTERVAL_MS + 2 * TICK_MS);
  // The page's own clock would forgive writes that never end. This does not.
  expect(median).toBeLessThanOrEqual(2 * INTERVAL_MS);
});
