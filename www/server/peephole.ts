import type { DatabaseSync } from 'node:sqlite';
import type { Row } from './chat/rows.ts';

/** Lets a test read and seed the server's SQLite database at once, with nothing to await. */
export class Peephole {
  /** Called after each write of a thread's rows, whoever made it. */
  onChange: (thread: string) => void = () => {};
  readonly #source: string | DatabaseSync;

  constructor(source: string | DatabaseSync) {
    this.#source = source;
  }

  rows(thread: string): Row[] {
    const query = 'SELECT json FROM messages WHERE thread = ? AND json NOT NULL ORDER BY position';
    const stored = this.#prepare(query).all(thread);
    return stored.map(({ json }) => JSON.parse(json as string));
  }

  /** Adds a row at the end, or replaces it by id. */
  save(thread: string, row: Row): void {
    const query = `
      INSERT INTO messages
      SELECT :thread, :id, coalesce(max(position) + 1, 0), :role, :json
      FROM messages WHERE thread = :thread
      ON CONFLICT DO UPDATE SET json = :json`;
    this.#prepare(query).run({ thread, id: row.id, role: row.role, json: JSON.stringify(row) });
    this.onChange(thread);
  }

  /** Removes a row and leaves no tombstone, as restoring a backup would. */
  lose(thread: string, id: string): void {
    this.#prepare('DELETE FROM messages WHERE thread = ? AND id = ?').run(thread, id);
    this.onChange(thread);
  }

  isDeleted(thread: string): boolean {
    return Boolean(this.#prepare('SELECT 1 FROM threads WHERE id = ? AND is_deleted').get(thread));
  }

  #prepare(query: string) {
    if (typeof this.#source === 'string') throw new Error('`store` can only look into SQLite.');
    return this.#source.prepare(query);
  }
}
