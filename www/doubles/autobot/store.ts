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
  /** Chats whose workflow state holds an error, which no later turn clears. */
  readonly broken = new Set<string>();
  /** The server's clock. */
  now = (): number => Date.now();
  readonly #hasExactTimes: boolean;

  constructor(hasExactTimes = false) {
    this.#hasExactTimes = hasExactTimes;
  }

  create(rows: Row[] = []): string {
    const id = randomUUID();
    this.sessions.set(id, rows);
    return id;
  }

  delete(id: string): boolean {
    this.conversations.delete(id);
    return this.sessions.delete(id);
  }

  /** Writes rows in one batch. A chat that is missing comes into being. */
  append(id: string, rows: Row[]): void {
    if (rows.length === 0) return;
    const now = this.now();
    const stamped = rows.map((row, index) => {
      // Rows of different turns may share a second, which then does not tell their order.
      const timestamp = this.#hasExactTimes
        ? new Date(now + index).toISOString().replace('Z', '000+00:00')
        : toWholeSeconds(now);
      return { id: randomUUID(), ...row, timestamp };
    });
    this.sessions.set(id, [...(this.sessions.get(id) ?? []), ...stamped]);
  }

  /** The replies to a prompt that is sent twice in a row are joined. */
  remember(id: string, { user, assistant }: Exchange): void {
    const exchanges = this.conversations.get(id) ?? [];
    const last = exchanges.at(-1);
    if (last?.user !== user) {
      exchanges.push({ user, assistant });
    } else if (!last.assistant.includes(assistant)) {
      last.assistant += last.assistant ? `\n\n${assistant}` : assistant;
    }
    this.conversations.set(id, exchanges.slice(-10));
  }
}

export function toWholeSeconds(time: number): string {
  return new Date(time).toISOString().slice(0, 19).replace('T', ' ');
}
