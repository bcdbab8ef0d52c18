import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { parseArgs } from 'node:util';

export interface Settings {
  port: number;
  /** A SQLite file, or the URL of a PostgreSQL database. */
  database: string;
  redis?: string;
}

const DEFAULT_FILE = join(dirname(import.meta.dirname), 'data', 'chat.sqlite');

const isPostgres = (database: string): boolean => /^postgres(ql)?:\/\//i.test(database);

/** Errors quote no URL, since one may hold a password. */
export function readSettings(args: string[], env: NodeJS.ProcessEnv): Settings {
  const { values } = parseArgs({
    args,
    options: { port: { type: 'string', default: '4173' }, database: { type: 'string' } },
  });
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65535) {
    throw new Error('--port takes a number from 0 to 65535.');
  }
  const port = Number(values.port);
  // The flag wins, so that it means the same in a shell that has these set for another program.
  if (values.database && !isPostgres(values.database)) return { port, database: values.database };
  const database = values.database || env.DATABASE_URL?.trim();
  const redis = env.REDIS_URL?.trim() || undefined;
  if (database && !isPostgres(database)) {
    throw new Error('DATABASE_URL must start with postgres://. For SQLite, use --database.');
  }
  if (redis && !/^rediss?:\/\//i.test(redis)) {
    throw new Error('REDIS_URL must start with redis:// or rediss://.');
  }
  if (redis && !database) throw new Error('REDIS_URL needs DATABASE_URL: instances share both.');
  return { port, database: database || DEFAULT_FILE, redis };
}

/** What `openDatabase` takes. */
export function sourceOf(database: string): string | DatabaseSync {
  if (isPostgres(database)) return database;
  mkdirSync(dirname(database), { recursive: true });
  return new DatabaseSync(database, { timeout: 5000 });
}

/** Where the doubles' threads are kept: beside a SQLite store, and for as long as it. */
export function doublesFileOf(database: string): string | undefined {
  if (database === ':memory:') return undefined;
  return `${isPostgres(database) ? DEFAULT_FILE : database}.doubles.json`;
}

export function failToStart(what: string, error: NodeJS.ErrnoException): never {
  const advice = error.code === 'EADDRINUSE' ? '. Choose another with --port.' : '';
  console.error(`${what} could not start: ${error.message}${advice}`);
  process.exit(1);
}
