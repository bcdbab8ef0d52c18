import type { Listing } from '../generated/types.js';
import { Listeners } from './listeners.js';

export type ThreadSummary = Readonly<Listing & { id: string }>;

interface ListSnapshot {
  /** The most recently updated first. */
  readonly threads: readonly ThreadSummary[];
  /** True until the device has been read, well or badly. */
  readonly loading: boolean;
}

/** Methods need no `this`. */
export interface ThreadList {
  /** Immutable, and the same object until something changes. */
  getSnapshot(): ListSnapshot;
  /** Returns what unsubscribes. */
  subscribe(listener: () => void): () => void;
}

export class Catalog implements ThreadList {
  readonly #start: () => void;
  readonly #threads = new Map<string, ThreadSummary>();
  readonly #listeners = new Listeners();
  #snapshot: ListSnapshot | undefined;
  #isLoading = true;
  #isNoticeDue = false;

  constructor(start: () => void) {
    this.#start = start;
  }

  getSnapshot = (): ListSnapshot => {
    this.#snapshot ??= {
      threads: [...this.#threads.values()].sort((a, b) => b.updatedAt - a.updatedAt),
      loading: this.#isLoading,
    };
    return this.#snapshot;
  };

  subscribe = (listener: () => void): (() => void) => {
    const remove = this.#listeners.add(listener);
    this.#start();
    return () => void remove();
  };

  set(id: string, listing: Listing | null): void {
    const summary = listing ? { id, ...listing } : undefined;
    if (JSON.stringify(summary) === JSON.stringify(this.#threads.get(id))) return;
    if (summary) this.#threads.set(id, summary);
    else this.#threads.delete(id);
    this.#changed();
  }

  finish(): void {
    if (this.#isLoading) this.#changed();
    this.#isLoading = false;
  }

  clear(): void {
    this.#threads.clear();
    this.#isLoading = false;
    this.#changed();
  }

  #changed(): void {
    this.#snapshot = undefined;
    if (this.#isNoticeDue) return;
    this.#isNoticeDue = true;
    queueMicrotask(() => {
      this.#isNoticeDue = false;
      this.#listeners.notify();
    });
  }
}
