import type { Kysely } from 'kysely';
import { type Migration, Migrator } from 'kysely/migration';

/**
 * `stopping` keeps what the turn has said so far, and `discarding` does not. A `forestalled` turn
 * was stopped before its own request had arrived.
 */
export type TurnState = 'forestalled' | 'running' | 'stopping' | 'discarding' | 'ended';

// Content is JSON in `text` columns. `JSON.stringify` escapes NUL and lone surrogates, which
// PostgreSQL refuses or replaces in plain text, and refuses in `jsonb` even when escaped.
export interface Tables {
  threads: { id: string; is_deleted: 0 | 1 };
  /** A deleted row keeps its place with no `json`, so that a late write cannot bring it back. */
  messages: {
    thread: string;
    id: string;
    position: number;
    role: string | null;
    json: string | null;
  };
  /** `id` is the client's name for a turn, and `key` is ours. Times are in milliseconds. */
  turns: {
    key: string;
    thread: string;
    id: string;
    prompt_id: string | null;
    plan: string | null;
    state: TurnState;
    started_at: number;
    alive_at: number;
  };
  /** The chunks of a turn's stream from `start` up to, but without, `end`. */
  checkpoints: { turn: string; start: number; end: number; json: string };
}

export type Database = Kysely<Tables>;

const MIGRATIONS: Record<string, Migration> = {
  // A file from before there were migrations has these tables already.
  '1 messages': {
    async up({ schema }) {
      await schema
        .createTable('messages')
        .ifNotExists()
        .addColumn('thread', 'text', (column) => column.notNull())
        .addColumn('id', 'text', (column) => column.notNull())
        .addColumn('position', 'integer', (column) => column.notNull())
        .addColumn('role', 'text')
        .addColumn('json', 'text')
        .addPrimaryKeyConstraint('messages_by_id', ['thread', 'id'])
        .execute();
      await schema
        .createIndex('messages_in_order')
        .ifNotExists()
        .on('messages')
        .columns(['thread', 'position'])
        .execute();
      await schema
        .createTable('deleted_threads')
        .ifNotExists()
        .addColumn('thread', 'text', (column) => column.primaryKey())
        .execute();
    },
  },
  '2 threads': {
    async up(db) {
      await db.schema
        .createTable('threads')
        .addColumn('id', 'text', (column) => column.primaryKey())
        .addColumn('is_deleted', 'integer', (column) => column.notNull())
        .execute();
      const deleted = db
        .selectFrom('deleted_threads')
        .select((eb) => ['thread', eb.lit(1).as('is_deleted')]);
      await db.insertInto('threads').columns(['id', 'is_deleted']).expression(deleted).execute();
      await db.schema.dropTable('deleted_threads').execute();
    },
  },
  '3 turns': {
    async up({ schema }) {
      await schema
        .createTable('turns')
        .addColumn('key', 'text', (column) => column.primaryKey())
        .addColumn('thread', 'text', (column) => column.notNull())
        .addColumn('id', 'text', (column) => column.notNull())
        .addColumn('prompt_id', 'text')
        .addColumn('plan', 'text')
        .addColumn('state', 'text', (column) => column.notNull())
        .addColumn('started_at', 'bigint', (column) => column.notNull())
        .addColumn('alive_at', 'bigint', (column) => column.notNull())
        .addUniqueConstraint('turns_by_id', ['thread', 'id'])
        .execute();
      await schema.createIndex('turns_by_state').on('turns').column('state').execute();
      await schema
        .createTable('checkpoints')
        .addColumn('turn', 'text', (column) => column.references('turns.key').onDelete('cascade'))
        .addColumn('start', 'integer', (column) => column.notNull())
        .addColumn('end', 'integer', (column) => column.notNull())
        .addColumn('json', 'text', (column) => column.notNull())
        .addPrimaryKeyConstraint('checkpoints_in_order', ['turn', 'end'])
        .execute();
    },
  },
};

/** Instances that start together take turns at this. */
export async function migrate(db: Database): Promise<void> {
  const provider = { getMigrations: async () => MIGRATIONS };
  const { error } = await new Migrator({ db, provider }).migrateToLatest();
  if (error) throw error;
}
