import { randomUUID } from 'node:crypto';

export interface Row {
  id: string;
  content: string;
  type: string;
  sender: string;
  createdAt: string;
  extraMetadata?: Record<string, unknown>;
}

/** A method's failure, which travels under HTTP 200. */
export class MethodError extends Error {
  readonly data: unknown;

  constructor(message: string, data?: unknown) {
    super(message);
    this.data = data;
  }
}

/** The conversation store: rows can be appended, and never changed or removed. */
export class Store {
  readonly #threads = new Map<string, Row[]>();
  readonly #deduplicates: boolean;

  constructor(deduplicates: boolean) {
    this.#deduplicates = deduplicates;
  }

  create(): string {
    const id = `thread-${randomUUID()}`;
    this.#threads.set(id, []);
    return id;
  }

  delete(threadId: string): boolean {
    return this.#threads.delete(threadId);
  }

  has(threadId: string): boolean {
    return this.#threads.has(threadId);
  }

  list(threadId: string): Row[] {
    return [...(this.#threads.get(threadId) ?? [])];
  }

  append(threadId: string, row: Row): Row {
    const rows = this.#threads.get(threadId);
    if (!rows) {
      const data = { kind: 'ThreadNotFound', thread_id: threadId };
      throw new MethodError(`thread ${threadId} not found`, data);
    }
    const isUnique = this.#deduplicates && row.id.startsWith('agent:');
    const first = isUnique ? rows.find(({ id }) => id === row.id) : undefined;
    if (!first) rows.push(row);
    return first ?? row;
  }
}
