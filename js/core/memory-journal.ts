/** A record as `docs/journal.md` describes it. */
interface Stored {
  thread: string;
  kind: string;
  id: string;
  sequence: number;
  listed?: number;
}

/** A bundler's stand-in for `process` may claim a Node version, but does not have this tag. */
const isNode = (): boolean =>
  Object.prototype.toString.call((globalThis as { process?: unknown }).process) ===
  '[object process]';

/** A browser that lacks IndexedDB gets no substitute: there it would promise what it cannot keep. */
export const needsMemoryJournal = (): boolean => !globalThis.indexedDB && isNode();

/**
 * Stands in for the object store in `src/browser/journal.rs`. Each client has its own, so that
 * neither tests nor a server's requests see each other's threads.
 */
export class MemoryJournal {
  /** By thread, then by kind and id, then by sequence. */
  readonly #threads = new Map<string, Map<string, Stored[]>>();

  /** One thread's records, or else each thread's listed one. */
  read(thread?: string): Stored[] {
    return thread === undefined
      ? [...this.#threads.keys()].flatMap((id) => this.read(id).filter((it) => 'listed' in it))
      : [...(this.#threads.get(thread)?.values() ?? [])].flat();
  }

  put(record: Stored): void {
    const key = `${record.kind} ${record.id}`;
    const records = this.#threads.get(record.thread) ?? new Map<string, Stored[]>();
    const sequences = records.get(key) ?? [];
    sequences[record.sequence] = record;
    this.#threads.set(record.thread, records.set(key, sequences));
  }

  /** Takes a key without its sequence, or the account alone. */
  delete([, thread, kind, id]: string[]): void {
    if (thread === undefined) this.#threads.clear();
    else this.#threads.get(thread)?.delete(`${kind} ${id}`);
  }
}
