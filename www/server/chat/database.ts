import type { DatabaseSync, SQLInputValue } from 'node:sqlite';
import { type Dialect, Kysely, PostgresDialect, SqliteAdapter, SqliteDialect } from 'kysely';
import pg from 'pg';
import { type Database, migrate } from './schema.ts';

/** Opens PostgreSQL, given its URL, or SQLite, and brings the tables up to date. */
export async function openDatabase(source: string | DatabaseSync): Promise<Database> {
  const dialect = typeof source === 'string' ? postgres(source) : sqlite(source);
  const db: Database = new Kysely({ dialect });
  try {
    await migrate(db);
    return db;
  } catch (cause) {
    await db.destroy();
    throw new Error(`The database cannot be opened: ${(cause as Error).message}`, { cause });
  }
}

function postgres(connectionString: string): Dialect {
  const pool = new pg.Pool({
    connectionString,
    connectionTimeoutMillis: 30_000,
    // An instance that freezes in a transaction must not hold its thread's lock for ever.
    idle_in_transaction_session_timeout: 30_000,
  });
  // A broken connection fails its queries and is replaced. Unheard, it would end the process.
  pool.on('connect', (client) => client.on('error', () => {}));
  pool.on('error', (error) => console.error(`PostgreSQL: ${error.message}`));
  return new PostgresDialect({ pool });
}

/** SQLite can roll a migration back, though Kysely assumes that it cannot. */
class TransactionalAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

/** Gives `node:sqlite` the shape of better-sqlite3, which Kysely expects. */
function sqlite(file: DatabaseSync): Dialect {
  const prepare = (sql: string) => {
    const statement = file.prepare(sql);
    return {
      reader: statement.columns().length > 0,
      all: (values: SQLInputValue[]) => statement.all(...values),
      run: (values: SQLInputValue[]) => statement.run(...values),
      iterate: (values: SQLInputValue[]) => statement.iterate(...values),
    };
  };
  const dialect = new SqliteDialect({ database: { prepare, close: () => file.close() } });
  return Object.assign(dialect, { createAdapter: () => new TransactionalAdapter() });
}
