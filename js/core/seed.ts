import type { Command } from '../generated/types.js';

/** The machine reads this many rows in a few milliseconds. */
export const ROWS_PER_PART = 500;

interface Thread {
  run(makeCommand: () => Command): unknown;
  tell(command: Command): void;
}

/** Hands the machine a long list of initial messages in parts, each when it asks for one. */
export class LongSeed {
  readonly #thread: Thread;
  #rest: unknown[] | undefined;

  constructor(thread: Thread) {
    this.#thread = thread;
  }

  get isUnderWay(): boolean {
    return this.#rest !== undefined;
  }

  begin(rows: unknown[]): void {
    this.#rest = rows;
    this.#give({ seedPart: [] });
  }

  goOn(): void {
    if (this.#rest?.length) this.#give({ seedPart: this.#rest.splice(0, ROWS_PER_PART) });
    else this.finish();
  }

  /** Gives all that is left at once. */
  finish(): void {
    const seed = this.#rest;
    this.#rest = undefined;
    if (seed) this.#give({ seed });
  }

  #give(command: Command): void {
    try {
      this.#thread.tell(command);
    } catch (error) {
      // A row that JSON cannot express. Its refusal has the machine drop the earlier parts.
      this.#rest = undefined;
      this.#thread.run(() => {
        throw error;
      });
    }
  }
}
