import type { Database } from './schema.ts';
import { Thread } from './thread.ts';

/** The thread, the row or its prompt was deleted on purpose. */
export class Gone extends Error {}

/** The way to a thread's rows. */
export class Store {
  readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  read(id: string): Pick<Thread, 'page' | 'rows'> {
    return this.open(this.db, id);
  }

  /** One transaction. Those of a thread run one after the other, whichever instance they are on. */
  write<T>(id: string, work: (thread: Thread) => Promise<T>): Promise<T> {
    return this.db.transaction().execute(async (db) => {
      // The update changes nothing. It is there to lock the row.
      const { is_deleted } = await db
        .insertInto('threads')
        .values({ id, is_deleted: 0 })
        .onConflict((conflict) => conflict.column('id').doUpdateSet({ id }))
        .returning('is_deleted')
        .executeTakeFirstOrThrow();
      if (is_deleted) throw new Gone();
      return work(this.open(db, id));
    });
  }

  async isDeleted(id: string): Promise<boolean> {
    const query = this.db.selectFrom('threads').select('is_deleted').where('id', '=', id);
    return Boolean((await query.executeTakeFirst())?.is_deleted);
  }

  protected open(db: Database, id: string): Thread {
    return new Thread(db, id);
  }
}
