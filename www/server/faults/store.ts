import { type Row, textOf } from '../chat/rows.ts';
import type { Database } from '../chat/schema.ts';
import { Store } from '../chat/store.ts';
import { Thread } from '../chat/thread.ts';
import type { Switchboard } from './switchboard.ts';

/** The store, with the faults that strike inside its transactions. */
export class FaultyStore extends Store {
  /** Called after each transaction that wrote rows. */
  onChange: (thread: string) => void = () => {};
  /** The prompts whose next reply is not to be stored, as `thread id`. */
  readonly forsaken = new Set<string>();
  readonly faults: Switchboard;
  #isClosed = false;

  constructor(db: Database, faults: Switchboard) {
    super(db);
    this.faults = faults;
  }

  override async write<T>(id: string, work: (thread: Thread) => Promise<T>): Promise<T> {
    let hasChanged = false;
    const result = await super.write(id, async (thread) => {
      const result = await work(thread);
      hasChanged = (thread as FaultyThread).hasChanged;
      return result;
    });
    if (hasChanged) this.onChange(id);
    return result;
  }

  /** Makes a write when `saveLate` has had its time, or is switched off. */
  async writeLate(id: string, work: (thread: Thread) => Promise<void>): Promise<void> {
    await this.faults.switched('saveLate', 'off', AbortSignal.timeout(this.faults.lateMs));
    // The thread may have been deleted by now.
    if (!this.#isClosed) await this.write(id, work).catch(() => {});
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.db.destroy();
  }

  protected override open(db: Database, id: string): Thread {
    return new FaultyThread(db, id, this);
  }
}

class FaultyThread extends Thread {
  hasChanged = false;
  readonly #store: FaultyStore;

  constructor(db: Database, id: string, store: FaultyStore) {
    super(db, id);
    this.#store = store;
  }

  override async save(row: Row, after?: string): Promise<boolean> {
    const isFlattened = row.role === 'assistant' && this.#store.faults.strikes('partsFlattened');
    const kept: Row = isFlattened ? { ...row, parts: [{ type: 'text', text: textOf(row) }] } : row;
    const isAllowed = await super.save(kept, after);
    this.hasChanged ||= isAllowed;
    return isAllowed;
  }

  /** Spoils the server's own save of a reply. The stream says `finish` all the same. */
  override async saveReply(...reply: Parameters<Thread['saveReply']>): Promise<void> {
    const { faults, forsaken } = this.#store;
    if (forsaken.delete(`${this.id} ${reply[1]}`)) return;
    if (faults.strikes('replyNotStored')) return;
    if (faults.strikes('saveFails') || faults.strikes('saveIgnored')) return;
    if (!faults.strikes('saveLate')) return super.saveReply(...reply);
    this.#store.writeLate(this.id, (thread) => super.saveReply.apply(thread, reply));
  }

  override deleteRow(id: string): Promise<void> {
    this.hasChanged = true;
    return super.deleteRow(id);
  }

  override delete(): Promise<void> {
    this.hasChanged = true;
    return super.delete();
  }
}
