import type { Message, Snapshot } from '../../core/snapshot.js';
import type { AnyMessage } from '../../core/typed-message.js';
import type { UIMessage } from '../../generated/types.js';

/** A snapshot and its thread's id. The AI SDK's functions refuse a read-only list of messages. */
export interface ChatFields<M extends AnyMessage = UIMessage>
  extends Omit<Snapshot<M>, 'messages'> {
  readonly id: string;
  readonly messages: Message<M>[];
}

/** For frameworks that make each field reactive on its own. A snapshot leaves some of them out. */
export const FIELDS = Object.keys({
  messages: true,
  missing: true,
  status: true,
  error: true,
  connection: true,
  loading: true,
  hasOlder: true,
  title: true,
  metadata: true,
} satisfies Record<keyof Snapshot, true>) as (keyof Snapshot)[];
