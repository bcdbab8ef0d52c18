// Virtual time. The clock only moves once all that takes no time is done, as on a fast machine.

import { afterEach, beforeEach, vi } from 'vitest';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

/** Longer than any wait that the default settings make. */
const PATIENCE = 15 * MINUTE;

const realImmediate = setImmediate;
let tasks = 0;

beforeEach(() => {
  vi.useFakeTimers({
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'performance'],
    now: new Date('2026-03-02T09:00:00Z'),
  });
  // fake-indexeddb works in these tasks. Were time to pass among them, storage would seem to hang.
  vi.stubGlobal('setImmediate', (task) => {
    tasks++;
    return realImmediate(() => {
      tasks--;
      task();
    });
  });
});

afterEach(async () => {
  await drain();
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** Runs all that is ready to run, with the clock standing still. */
export async function drain() {
  do await new Promise((resolve) => realImmediate(resolve));
  while (tasks > 0);
}

/** For a double that takes its time. It does not move the clock. */
export function sleep(ms) {
  return new Promise((resolve) => Number.isFinite(ms) && setTimeout(resolve, ms));
}

async function runClock(ms, isDone) {
  let isLate = false;
  const limit = setTimeout(() => {
    isLate = true;
  }, ms);
  for (await drain(); !isLate && !isDone(); await drain()) vi.advanceTimersToNextTimer();
  clearTimeout(limit);
}

export const pass = (ms) => runClock(ms, () => false);

/** Gives the runtime the time to do all that it ever would. */
export const settle = () => pass(PATIENCE);

export async function until(condition) {
  await runClock(PATIENCE, condition);
  if (!condition()) throw new Error(`This never came true: ${condition}`);
}

/** Moves the clock until the promise settles, and gives its result. */
export async function done(promise) {
  let hasSettled = false;
  Promise.allSettled([promise]).then(() => {
    hasSettled = true;
  });
  await until(() => hasSettled);
  return promise;
}
