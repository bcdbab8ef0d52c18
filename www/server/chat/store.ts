import { DatabaseSync } from 'node:sqlite';
import type { UIMessage } from 'ai';
import { answeredCalls } from './calls.ts';

/** A row without an outcome is complete. */
export type Row = UIMessage<{ replykeep?: { outcome?: string } }>;

export interface Page {
  messages: Row[];
  hasOlder: boolean;
}

/** A deleted row keeps its place with no `json`, so that a late write cannot bring it back. */
interface Slot {
  position: number;
  role: string | null;
  json: string | null;
}

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS messages (
    thread TEXT NOT NULL,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    role TEXT,
    json TEXT,
    PRIMARY KEY (thread, id)
  );
  CREATE INDEX IF NOT EXISTS messages_in_order ON messages (thread, position);
  CREATE TABLE IF NOT EXISTS deleted_threads (thread TEXT PRIMARY KEY);
`;

const isComplete = (row: Row): boolean =>
  (row.metadata?.replykeep?.outcome ?? 'complete') === 'complete';

/** Half a reply never replaces the whole one, unless it has gone on from there. */
const mayReplace = (stored: Row, row: Row): boolean =>
  isComplete(row) ||
  !isComplete(stored) ||
  (answeredCalls(row) > answeredCalls(stored) && row.parts.length >= stored.parts.length);

/** Each thread's messages, in order, in SQLite. */
export class Store {
  /** Called after each write. */
  onChange: (thread: string) => void = () => {};
  readonly #db: DatabaseSync;

  constructor(path: string) {
    this.#db = new DatabaseSync(path);
    this.#db.exec(SCHEMA);
  }

  rows(thread: string): Row[] {
    return this.#rowsBefore(thread, Number.MAX_SAFE_INTEGER, -1);
  }

  /** Gives nothing if `before` is not a row of the thread. */
  page(thread: string, limit: number, before?: string): Page | undefined {
    const end = before ? this.#slot(thread, before)?.position : Number.MAX_SAFE_INTEGER;
    if (end === undefined) return undefined;
    const rows = this.#rowsBefore(thread, end, limit + 1);
    return { messages: rows.slice(-limit), hasOlder: rows.length > limit };
  }

  /** Adds a row or replaces it by id. False if it, its prompt or its thread has been deleted. */
  save(thread: string, row: Row, after?: string): boolean {
    const existing = this.#slot(thread, row.id);
    const previous = after ? this.#slot(thread, after) : undefined;
    const isOrphan = row.role === 'assistant' && previous?.role === 'user' && !previous.json;
    if (this.isDeleted(thread) || existing?.json === null || isOrphan) return false;
    if (existing?.json && !mayReplace(JSON.parse(existing.json), row)) return true;
    this.#write(thread, () => {
      const position = existing?.position ?? this.#makeRoom(thread, previous);
      this.#put(thread, row.id, { position, role: row.role, json: JSON.stringify(row) });
    });
    return true;
  }

  /** Makes these the thread's only rows. */
  overwrite(thread: string, rows: Row[]): void {
    this.#write(thread, () => {
      this.#db.prepare('DELETE FROM messages WHERE thread = ?').run(thread);
      for (const [position, row] of rows.entries()) {
        this.#put(thread, row.id, { position, role: row.role, json: JSON.stringify(row) });
      }
    });
  }

  deleteRow(thread: string, id: string): void {
    this.#write(thread, () => {
      const slot = this.#slot(thread, id) ?? { position: this.#makeRoom(thread), role: null };
      this.#put(thread, id, { ...slot, json: null });
    });
  }

  /** Deletes all that follows a row. */
  deleteAfter(thread: string, id: string): void {
    const query = `UPDATE messages SET json = NULL WHERE thread = :thread AND position >
                   (SELECT position FROM messages WHERE thread = :thread AND id = :id)`;
    this.#write(thread, () => this.#db.prepare(query).run({ thread, id }));
  }

  deleteThread(thread: string): void {
    this.#write(thread, () => {
      this.#db.prepare('DELETE FROM messages WHERE thread = ?').run(thread);
      this.#db.prepare('INSERT OR IGNORE INTO deleted_threads VALUES (?)').run(thread);
    });
  }

  isDeleted(thread: string): boolean {
    return Boolean(this.#db.prepare('SELECT 1 FROM deleted_threads WHERE thread = ?').get(thread));
  }

  #slot(thread: string, id: string): Slot | undefined {
    const query = 'SELECT position, role, json FROM messages WHERE thread = ? AND id = ?';
    return this.#db.prepare(query).get(thread, id) as Slot | undefined;
  }

  #rowsBefore(thread: string, position: number, limit: number): Row[] {
    const query = `SELECT json FROM messages WHERE thread = ? AND position < ? AND json NOT NULL
                   ORDER BY position DESC LIMIT ?`;
    const newestFirst = this.#db.prepare(query).all(thread, position, limit);
    return newestFirst.map(({ json }) => JSON.parse(json as string)).reverse();
  }

  /** Frees the position after `previous`, or else the one at the end. */
  #makeRoom(thread: string, previous?: Slot): number {
    if (!previous) {
      const query = 'SELECT coalesce(max(position) + 1, 0) AS next FROM messages WHERE thread = ?';
      return this.#db.prepare(query).get(thread)?.next as number;
    }
    const shift = 'UPDATE messages SET position = position + 1 WHERE thread = ? AND position > ?';
    this.#db.prepare(shift).run(thread, previous.position);
    return previous.position + 1;
  }

  #put(thread: string, id: string, { position, role, json }: Slot): void {
    const query = 'INSERT OR REPLACE INTO messages VALUES (?, ?, ?, ?, ?)';
    this.#db.prepare(query).run(thread, id, position, role, json);
  }

  #write(thread: string, statements: () => void): void {
    this.#db.exec('BEGIN');
    try {
      statements();
      this.#db.exec('COMMIT');
    } catch (error) {
      this.#db.exec('ROLLBACK');
      throw error;
    }
    this.onChange(thread);
  }
}
