import { setTimeout as sleep } from 'node:timers/promises';
import type { Lab, Tab } from './lab.ts';
import { profiled } from './profile.ts';

/** A page that takes less CPU time than this in a pause has no more to do. */
const QUIET_MS = 2;
const PAUSE_MS = 250;
const MOST_PAUSES = 240;

/** Gives the tab's CPU time, once it has done whatever it had put off. */
export async function cpuMsAtRest(tab: Tab): Promise<number> {
  let last = await tab.cpuMs();
  for (let n = 0; n < MOST_PAUSES; n++) {
    await sleep(PAUSE_MS);
    const now = await tab.cpuMs();
    if (now - last < QUIET_MS) return now;
    last = now;
  }
  throw new Error('The page never came to rest.');
}

/** The main thread's CPU time for the work, and for all that follows from it. */
export async function cpuOf(
  lab: Lab,
  tab: Tab,
  name: string,
  work: () => Promise<unknown>,
): Promise<number> {
  const start = await cpuMsAtRest(tab);
  // Only the work, as a page under the profiler never rests.
  await profiled(lab, tab, name, work);
  return (await cpuMsAtRest(tab)) - start;
}
