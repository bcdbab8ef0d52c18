import { randomUUID } from 'node:crypto';
import type { Has } from './versions.ts';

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
  readonly threads = new Map<string, Row[]>();
  readonly #has: Has;

  constructor(has: Has) {
    this.#has = has;
  }

  create(): string {
    const id = `thread-${randomUUID()}`;
    this.threads.set(id, []);
    return id;
  }

  delete(threadId: string): boolean {
    return this.threads.delete(threadId);
  }

  has(threadId: string): boolean {
    return this.threads.has(threadId);
  }

  list(threadId: string): Row[] {
    return [...(this.threads.get(threadId) ?? [])];
  }

  append(threadId: string, row: Row): Row {
    const rows = this.threads.get(threadId);
    if (!rows) {
      if (!this.#has('errorKinds')) throw new MethodError(`thread ${threadId} does not exist`);
      const data = { kind: 'ThreadNotFound', thread_id: threadId };
      throw new MethodError(`thread ${threadId} not found`, data);
    }
    const isUnique = this.#has('uniqueReplyIds') && row.id.startsWith('agent:');
    const first = isUnique ? rows.find(({ id }) => id === row.id) : undefined;
    const differs = first && (first.content !== row.content || first.sender !== row.sender);
    if (differs && this.#has('conflictingIds')) {
      throw new MethodError('message ID conflicts with an existing persisted row');
    }
    if (!first) rows.push(row);
    return first ?? row;
  }
}
