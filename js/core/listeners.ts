import { checkListener } from './check.js';
import { callListener } from './errors.js';

/** A function may be added twice. One that is removed during a notification is not called. */
export class Listeners<T = void> {
  readonly #entries = new Set<{ listener: (value: T) => void }>();

  get size(): number {
    return this.#entries.size;
  }

  /** Returns what removes it, which says whether it was still there. */
  add(listener: (value: T) => void): () => boolean {
    checkListener(listener);
    const entry = { listener };
    this.#entries.add(entry);
    return () => this.#entries.delete(entry);
  }

  notify(value: T): void {
    for (const entry of [...this.#entries]) {
      if (this.#entries.has(entry)) callListener(entry.listener, value);
    }
  }
}
