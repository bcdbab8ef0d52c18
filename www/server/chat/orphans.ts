import type { Surroundings } from './run.ts';

/** Ends the turns of instances that have died. With no last chunk, they are interrupted. */
export class Orphans {
  readonly #around: Surroundings;
  #lookedAt = 0;
  /** Since when this instance has reached the database without a long break. */
  #watchingSince = 0;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  async close(isOwn: (key: string) => boolean): Promise<void> {
    const { ledger, checkpointMs, leaseMs } = this.#around;
    const expiry = Date.now() - leaseMs;
    const silent = await ledger.silentSince(expiry);
    // After an outage of the database every turn is silent. The living get a lease to show it.
    if (Date.now() - this.#lookedAt > checkpointMs + leaseMs / 2) this.#watchingSince = Date.now();
    for (const turn of this.#watchingSince <= expiry ? silent : []) {
      if (isOwn(turn.key)) continue;
      await ledger.endIfSilentSince(expiry, turn).catch((error) => {
        console.error('An abandoned turn could not be closed:', error);
      });
    }
    this.#lookedAt = Date.now();
  }
}
