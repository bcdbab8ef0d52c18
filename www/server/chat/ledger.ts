import { randomUUID } from 'node:crypto';
import type { UIMessageChunk } from 'ai';
import type { Insertable } from 'kysely';
import { type Plan, replyToStore } from './reply.ts';
import type { Row } from './rows.ts';
import type { Database, Tables, TurnState } from './schema.ts';
import { Gone, type Store } from './store.ts';
import type { Thread } from './thread.ts';

export interface Turn {
  key: string;
  thread: string;
  /** The client's `turnId`. */
  id: string;
  plan: Plan;
}

export interface Prompt {
  row: Row;
  isEdit: boolean;
}

const UNENDED: TurnState[] = ['running', 'stopping', 'discarding'];

/** What the database knows of turns. It is all that instances need in order to agree. */
export class Ledger {
  readonly #store: Store;
  readonly #db: Database;

  constructor(store: Store) {
    this.#store = store;
    this.#db = store.db;
  }

  /** Stores a turn with its prompt. For a repeat, changes nothing and gives the first one's key. */
  begin(turn: Turn, prompt?: Prompt): Promise<{ key: string; discarded: string[] }> {
    const { key, id, plan } = turn;
    return this.#store.write(turn.thread, async (thread) => {
      const { db } = thread;
      const first = await keysIn(db, thread.id).where('id', '=', id).executeTakeFirst();
      if (first && first.state !== 'forestalled') return { key: first.key, discarded: [] };

      if (prompt && plan.shouldSave) {
        if (!(await thread.save(prompt.row))) throw new Gone();
        if (prompt.isEdit) await thread.deleteAfter(prompt.row.id);
      }
      const discarded = prompt?.isEdit ? await mark(db, thread.id, 'discarding').execute() : [];
      if (first) {
        await append(db, first.key, [{ type: 'abort' }]);
        await db
          .updateTable('turns')
          .set({ state: 'ended' })
          .where('key', '=', first.key)
          .execute();
      } else {
        const row = { key, id, prompt_id: plan.promptId, plan: JSON.stringify(plan) };
        await insert(thread, { ...row, state: 'running' }).execute();
      }
      return { key: first?.key ?? key, discarded: keysOf(discarded) };
    });
  }

  /** Keeps the chunks that are new, shows that the turn is alive, and says what is wanted of it. */
  checkpoint(key: string, chunks: UIMessageChunk[]): Promise<TurnState> {
    return this.#db.transaction().execute(async (db) => {
      const turn = await touch(db, key).returning('state').executeTakeFirst();
      if (turn) await append(db, key, chunks);
      return turn?.state ?? 'ended';
    });
  }

  /** Stores the reply and ends the turn, as one. False if it had been ended already. */
  async end(turn: Turn, chunks: UIMessageChunk[]): Promise<boolean> {
    const reply = await replyToStore(turn.plan, chunks);
    return this.#store.write(turn.thread, (thread) => end(thread, turn, chunks, reply));
  }

  /** Ends a turn from its checkpoints, unless it has shown life since then after all. */
  endIfSilentSince(time: number, turn: Turn): Promise<void> {
    return this.#store.write(turn.thread, async (thread) => {
      const silent = touch(thread.db, turn.key).where('alive_at', '<', time).returning('key');
      if (!(await silent.executeTakeFirst())) return;
      const { chunks } = await read(thread.db, turn.key, 0);
      await end(thread, turn, chunks, await replyToStore(turn.plan, chunks));
    });
  }

  /** A turn's checkpointed chunks, from an index on. */
  read(key: string, from: number): Promise<{ chunks: UIMessageChunk[]; hasEnded: boolean }> {
    return read(this.#db, key, from);
  }

  async running(thread: string): Promise<string | undefined> {
    const turns = keysIn(this.#db, thread).where('state', 'in', ['running', 'stopping']);
    return (await turns.orderBy('started_at', 'desc').executeTakeFirst())?.key;
  }

  /** Marks only the turn that is named, so that a late stop cannot hit the next one. */
  requestStop(threadId: string, promptId = '', id?: string): Promise<string[]> {
    return this.#store.write(threadId, async (thread) => {
      const turns = mark(thread.db, threadId, 'stopping');
      if (!id) return keysOf(await turns.where('prompt_id', '=', promptId).execute());
      // The request that starts it may still be on its way.
      await insert(thread, { key: randomUUID(), id, state: 'forestalled' })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      return keysOf(await turns.where('id', '=', id).execute());
    });
  }

  /** Deletes a thread with its turns, and gives the keys of those that were running. */
  deleteThread(id: string): Promise<string[]> {
    return this.#store.write(id, async (thread) => {
      const running = await mark(thread.db, id, 'discarding').execute();
      await thread.db.deleteFrom('turns').where('thread', '=', id).execute();
      await thread.delete();
      return keysOf(running);
    });
  }

  /** The turns that have not ended, and have shown no life since then. */
  async silentSince(time: number): Promise<Turn[]> {
    const turns = await this.#db
      .selectFrom('turns')
      .select(['key', 'thread', 'id', 'plan'])
      .where('state', 'in', UNENDED)
      .where('alive_at', '<', time)
      .execute();
    return turns.map((turn) => ({ ...turn, plan: JSON.parse(turn.plan as string) }));
  }

  /** Drops the chunks of turns that ended before then. Their ids stay known. */
  async prune(time: number): Promise<void> {
    const old = this.#db
      .selectFrom('checkpoints')
      .innerJoin('turns', 'key', 'turn')
      .select('key')
      .where('state', '=', 'ended')
      .where('alive_at', '<', time);
    await this.#db.deleteFrom('checkpoints').where('turn', 'in', old).execute();
  }
}

const keysOf = (turns: { key: string }[]): string[] => turns.map(({ key }) => key);

const keysIn = (db: Database, thread: string) =>
  db.selectFrom('turns').select(['key', 'state']).where('thread', '=', thread);

type NewTurn = Omit<Insertable<Tables['turns']>, 'thread' | 'started_at' | 'alive_at'>;

const insert = ({ db, id }: Thread, turn: NewTurn) =>
  db
    .insertInto('turns')
    .values({ ...turn, thread: id, started_at: Date.now(), alive_at: Date.now() });

/** Locks a turn. It finds none that has ended, which fences off an instance thought to be dead. */
const touch = (db: Database, key: string) =>
  db
    .updateTable('turns')
    .set({ alive_at: Date.now() })
    .where('key', '=', key)
    .where('state', 'in', UNENDED);

const mark = (db: Database, thread: string, state: TurnState) =>
  db
    .updateTable('turns')
    .set({ state })
    .where('thread', '=', thread)
    .where('state', 'in', ['running', 'stopping'])
    .returning('key');

async function append(db: Database, turn: string, chunks: UIMessageChunk[]): Promise<void> {
  const kept = db.selectFrom('checkpoints').select('end').where('turn', '=', turn);
  const start = (await kept.orderBy('end', 'desc').limit(1).executeTakeFirst())?.end ?? 0;
  if (chunks.length <= start) return;
  const json = JSON.stringify(chunks.slice(start));
  await db.insertInto('checkpoints').values({ turn, start, end: chunks.length, json }).execute();
}

async function read(db: Database, key: string, from: number) {
  const rows = await db
    .selectFrom('turns')
    .leftJoin('checkpoints', (join) => join.onRef('turn', '=', 'key').on('end', '>', from))
    .select(['state', 'start', 'json'])
    .where('key', '=', key)
    .orderBy('end')
    .execute();
  const chunks: UIMessageChunk[] = rows.flatMap(({ json }) => JSON.parse(json ?? '[]'));
  const { state = 'ended', start } = rows[0] ?? {};
  return { chunks: chunks.slice(from - (start ?? from)), hasEnded: state === 'ended' };
}

async function end(thread: Thread, { key, plan }: Turn, chunks: UIMessageChunk[], reply?: Row) {
  const { db } = thread;
  const turn = await touch(db, key).returning('state').executeTakeFirst();
  if (!turn) return false;
  if (reply && turn.state !== 'discarding') {
    await thread.saveReply(reply, plan.promptId, plan.isRegeneration);
  }
  await append(db, key, chunks);
  await touch(db, key).set({ state: 'ended', plan: null }).execute();
  return true;
}
