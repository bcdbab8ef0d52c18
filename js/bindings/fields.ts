import type { Message, Snapshot } from '../snapshot.js';

/** A snapshot and its thread's id. The AI SDK's functions refuse a read-only list of messages. */
export interface ChatFields extends Omit<Snapshot, 'messages'> {
  readonly id: string;
  readonly messages: Message[];
}

/** For frameworks that make each field reactive on its own. A snapshot leaves some of them out. */
export const FIELDS = Object.keys({
  messages: true,
  status: true,
  error: true,
  connection: true,
  loading: true,
  hasOlder: true,
  title: true,
  metadata: true,
} satisfies Record<keyof Snapshot, true>) as (keyof Snapshot)[];
