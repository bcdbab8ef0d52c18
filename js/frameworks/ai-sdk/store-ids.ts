// Components that were written for the SDK send a message's `id` to the server, with a vote or an
// edit. So there it is the store's, and changes when that becomes known, as it does in the SDK.

import type { Message } from '../../core/snapshot.js';

const lists = new WeakMap<readonly Message[], readonly Message[]>();
const renamed = new WeakMap<Message, Message>();

/** The list, and each message, is the same object until it changes. */
export function underStoreIds(messages: readonly Message[]): readonly Message[] {
  const list = lists.get(messages) ?? messages.map(underStoreId);
  lists.set(messages, list);
  return list;
}

function underStoreId(message: Message): Message {
  const { id, serverId = id } = message;
  if (serverId === id) return message;
  const copy = renamed.get(message) ?? { ...message, id: serverId };
  renamed.set(message, copy);
  return copy;
}
