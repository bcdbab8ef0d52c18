import type { Thread } from './thread.js';

/** One object for each id. A released thread's is kept only as long as the host holds it. */
export class ThreadRegistry {
  readonly #open = new Map<string, Thread>();
  readonly #released = new Map<string, WeakRef<Thread>>();
  readonly #collected = new FinalizationRegistry((id: string) => {
    if (!this.#released.get(id)?.deref()) this.#released.delete(id);
  });

  get(id: string): Thread | undefined {
    return this.#open.get(id) ?? this.#released.get(id)?.deref();
  }

  getOpen(id: string): Thread | undefined {
    return this.#open.get(id);
  }

  /** False if it was kept already. */
  keep(thread: Thread): boolean {
    if (this.#open.has(thread.id)) return false;
    this.#open.set(thread.id, thread);
    return true;
  }

  letGo(thread: Thread): void {
    this.#open.delete(thread.id);
    if (this.#released.get(thread.id)?.deref() === thread) return;
    this.#released.set(thread.id, new WeakRef(thread));
    this.#collected.register(thread, thread.id);
  }

  values(): Iterable<Thread> {
    return this.#open.values();
  }
}
