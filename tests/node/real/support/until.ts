import { setTimeout } from 'node:timers/promises';

/** Waits for a condition. The limit is long, as it costs nothing until a test fails. */
export async function until(isMet, describe, limitMs = 90_000) {
  const deadline = Date.now() + limitMs;
  while (!(await isMet())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${await describe()}`);
    await setTimeout(50);
  }
}
