import { setTimeout as sleep } from 'node:timers/promises';

/** Waits so long, unless the signal aborts. True if it waited to the end. */
export const pause = (ms: number, signal: AbortSignal): Promise<boolean> =>
  sleep(ms, true, { signal }).catch(() => false);
