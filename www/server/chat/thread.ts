import { mayReplace, type Row } from './rows.ts';
import type { Database, Tables } from './schema.ts';

export interface Page {
  messages: Row[];
  hasOlder: boolean;
}

type Slot = Pick<Tables['messages'], 'position' | 'role' | 'json'>;

/** One thread's rows, in order. */
export class Thread {
  readonly db: Database;
  readonly id: string;

  constructor(db: Database, id: string) {
    this.db = db;
    this.id = id;
  }

  async rows(): Promise<Row[]> {
    return parse(await this.#living().orderBy('position').execute());
  }

  /** Gives nothing if `before` is not a row of the thread. */
  async page(limit: number, before?: string): Promise<Page | undefined> {
    let query = this.#living().orderBy('position', 'desc');
    if (before) {
      if (!(await this.#slot(before))) return undefined;
      query = query.where('position', '<', this.#positionOf(before));
    }
    const rows = parse(await query.limit(limit + 1).execute());
    return { messages: rows.slice(0, limit).reverse(), hasOlder: rows.length > limit };
  }

  /** Adds a row or replaces it by id. False if it or its prompt has been deleted. */
  async save(row: Row, after?: string): Promise<boolean> {
    const existing = await this.#slot(row.id);
    const previous = after ? await this.#slot(after) : undefined;
    const isOrphan = row.role === 'assistant' && previous?.role === 'user' && !previous.json;
    if (existing?.json === null || isOrphan) return false;
    if (existing && !mayReplace(JSON.parse(existing.json), row)) return true;
    const position = existing?.position ?? (await this.#makeRoom(previous));
    await this.#put(row.id, { position, role: row.role, json: JSON.stringify(row) });
    return true;
  }

  /** Stores the reply of a turn. That of a regeneration takes the place of its prompt's others. */
  async saveReply(reply: Row, promptId: string | undefined, isRegeneration: boolean) {
    const isSaved = await this.save(reply, promptId);
    if (!isSaved || !isRegeneration || !promptId) return;
    for (const { id, role } of await this.#after(promptId)) {
      if (role !== 'assistant') break;
      if (id !== reply.id) await this.deleteRow(id);
    }
  }

  /** Leaves a tombstone even for a row that is not there: its write may be on the way. */
  async deleteRow(id: string): Promise<void> {
    const slot = (await this.#slot(id)) ?? { position: await this.#makeRoom(), role: null };
    await this.#put(id, { ...slot, json: null });
  }

  async deleteAfter(id: string): Promise<void> {
    await this.#update().set({ json: null }).where('position', '>', this.#positionOf(id)).execute();
  }

  async delete(): Promise<void> {
    await this.db.deleteFrom('messages').where('thread', '=', this.id).execute();
    await this.db.updateTable('threads').set({ is_deleted: 1 }).where('id', '=', this.id).execute();
  }

  #select() {
    return this.db.selectFrom('messages').where('thread', '=', this.id);
  }

  #update() {
    return this.db.updateTable('messages').where('thread', '=', this.id);
  }

  #living() {
    return this.#select().select('json').where('json', 'is not', null).$narrowType<Stored>();
  }

  #positionOf(id: string) {
    return this.#select().select('position').where('id', '=', id);
  }

  #slot(id: string): Promise<Slot | undefined> {
    return this.#positionOf(id).select(['role', 'json']).executeTakeFirst();
  }

  #after(id: string) {
    return this.#select()
      .select(['id', 'role'])
      .where('json', 'is not', null)
      .where('position', '>', this.#positionOf(id))
      .orderBy('position')
      .execute();
  }

  /** Frees the position after `previous`, or else the one at the end. */
  async #makeRoom(previous?: Slot): Promise<number> {
    if (!previous) {
      const last = this.#select().select('position').orderBy('position', 'desc').limit(1);
      return ((await last.executeTakeFirst())?.position ?? -1) + 1;
    }
    await this.#update()
      .set((eb) => ({ position: eb('position', '+', 1) }))
      .where('position', '>', previous.position)
      .execute();
    return previous.position + 1;
  }

  async #put(id: string, slot: Slot): Promise<void> {
    await this.db
      .insertInto('messages')
      .values({ thread: this.id, id, ...slot })
      .onConflict((conflict) => conflict.columns(['thread', 'id']).doUpdateSet(slot))
      .execute();
  }
}

type Stored = { json: string };

const parse = (stored: Stored[]): Row[] => stored.map(({ json }) => JSON.parse(json));
