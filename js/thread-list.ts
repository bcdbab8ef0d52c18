import { checkListener } from './check.js';
import { callListener } from './errors.js';
import type { Listing } from './generated/types.js';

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
  readonly #listeners = new Set<{ listener: () => void }>();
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
    checkListener(listener);
    const entry = { listener };
    this.#listeners.add(entry);
    this.#start();
    return () => void this.#listeners.delete(entry);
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
      for (const entry of [...this.#listeners]) {
        if (this.#listeners.has(entry)) callListener(entry.listener, undefined);
      }
    });
  }
}
