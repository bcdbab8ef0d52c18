// AutoBot's two stores: the one that its GUI reads, and the one that its model remembers by.

import { randomUUID } from 'node:crypto';
import type { Row } from './merge.ts';

export interface Exchange {
  user: string;
  assistant: string;
}

export class Store {
  /** `chat:session:*` */
  readonly sessions = new Map<string, Row[]>();
  /** `chat:conversation:*` */
  readonly conversations = new Map<string, Exchange[]>();
  #clock = 0;

  create(rows: Row[] = []): string {
    const id = randomUUID();
    this.sessions.set(id, rows);
    return id;
  }

  delete(id: string): boolean {
    this.conversations.delete(id);
    return this.sessions.delete(id);
  }

  /** Writes rows in one batch, so with one timestamp. A chat that is missing comes into being. */
  append(id: string, rows: Row[]): void {
    // Real turns take seconds, and ours must not all fall into the same one.
    this.#clock = Math.max(Date.now(), this.#clock + 1000);
    const timestamp = new Date(this.#clock).toISOString().slice(0, 19).replace('T', ' ');
    const stamped = rows.map((row) => ({ id: randomUUID(), ...row, timestamp }));
    this.sessions.set(id, [...(this.sessions.get(id) ?? []), ...stamped]);
  }

  remember(id: string, exchange: Exchange): void {
    this.conversations.set(id, [...(this.conversations.get(id) ?? []), exchange].slice(-10));
  }
}
