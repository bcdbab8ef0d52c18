import type { Snapshot } from '../../core/snapshot.js';

/** Anything else, such as a sent prompt or the end of a turn, must not wait. */
const isMereGrowth = (before: Snapshot, after: Snapshot): boolean =>
  before.status === 'streaming' &&
  after.status === 'streaming' &&
  before.error === after.error &&
  before.messages.length === after.messages.length;

/** Passes snapshots on, but those of a growing reply at most once in each wait. */
export class Throttle {
  readonly #show: (snapshot: Snapshot) => void;
  #shown: Snapshot | undefined;
  #held: Snapshot | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(show: (snapshot: Snapshot) => void) {
    this.#show = show;
  }

  offer(snapshot: Snapshot, waitMs: number): void {
    if (snapshot === this.#shown) return;
    if (this.#timer && this.#shown && isMereGrowth(this.#shown, snapshot)) {
      this.#held = snapshot;
      return;
    }
    this.cancel();
    if (waitMs > 0) this.#timer = setTimeout(() => this.#release(waitMs), waitMs);
    this.#shown = snapshot;
    this.#show(snapshot);
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#held = undefined;
  }

  #release(waitMs: number): void {
    this.#timer = undefined;
    if (this.#held) this.offer(this.#held, waitMs);
  }
}
