import { CLIENTS } from '../clients.ts';
import type { Lab, Tab } from '../lab.ts';
import type { Case, Figure } from './case.ts';

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Its CPU time, in microseconds. */
  tdur?: number;
}

const CATEGORIES = ['disabled-by-default-devtools.timeline', 'blink.user_timing'];

async function longestTask(
  { browser }: Lab,
  { page }: Tab,
  step: 'open' | 'send',
): Promise<Figure> {
  await browser.startTracing(page, { categories: CATEGORIES });
  await page.evaluate(async (step) => {
    // What the debugger runs need not be a task of its own.
    await scheduler.postTask(() => (step === 'open' ? harness.open('measured') : harness.send()));
    await scheduler.postTask(() => performance.mark('main-thread'));
  }, step);
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
  const main = events.find(({ name }) => name === 'main-thread');
  const times = events
    .filter(({ name, pid, tid }) => name === 'RunTask' && pid === main?.pid && tid === main.tid)
    .map(({ tdur = 0 }) => tdur / 1000);
  if (times.length === 0) throw new Error('The trace has no task of the page.');
  return { value: times.reduce((most, time) => Math.max(most, time)) };
}

export const tasks: Case = {
  rows: {
    'task-open': { title: 'Longest task while taking in 10,000 messages', unit: 'ms' },
    'task-turn': { title: 'Longest task in the next turn, of 50 deltas', unit: 'ms' },
  },
  clients: CLIENTS,
  maxRounds: 3,
  async measure(lab, client) {
    await using tab = await lab.open(client);
    await tab.page.evaluate(() => harness.stock(10_000));
    const opening = await longestTask(lab, tab, 'open');
    await tab.page.evaluate(() => harness.prepare({ deltas: 50 }));
    const turn = await longestTask(lab, tab, 'send');
    await tab.page.evaluate(() => harness.verify());
    return { 'task-open': opening, 'task-turn': turn };
  },
};
