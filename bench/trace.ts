import type { Figure } from './cases/case.ts';
import { cpuMsAtRest } from './cpu.ts';
import type { Lab, Tab } from './lab.ts';
import { profiled } from './profile.ts';

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Its CPU time, in microseconds. */
  tdur?: number;
}

const CATEGORIES = ['disabled-by-default-devtools.timeline', 'blink.user_timing'];

/** The CPU time of the longest task on the main thread. `step` is sent to the page as text. */
export async function longestTask(
  lab: Lab,
  tab: Tab,
  name: string,
  step: () => Promise<void>,
): Promise<Figure> {
  await lab.browser.startTracing(tab.page, { categories: CATEGORIES });
  // What the debugger runs need not be a task of its own.
  await profiled(lab, tab, name, () => tab.page.evaluate(`scheduler.postTask(${step})`));
  // A task that was only put off still blocks the page.
  await cpuMsAtRest(tab);
  await tab.page.evaluate(() => scheduler.postTask(() => void performance.mark('main-thread')));
  const events: TraceEvent[] = JSON.parse(String(await lab.browser.stopTracing())).traceEvents;
  const main = events.find(({ name }) => name === 'main-thread');
  const times = events
    .filter(({ name, pid, tid }) => name === 'RunTask' && pid === main?.pid && tid === main.tid)
    .map(({ tdur = 0 }) => tdur / 1000);
  if (times.length === 0) throw new Error('The trace has no task of the page.');
  return { value: times.reduce((most, time) => Math.max(most, time)) };
}
