// A thread as the tree that assistant-ui wants. A snapshot has only the selected line, so each other
// version is an empty stand-in, which is counted and chosen but never shown.

import {
  type ExportedMessageRepository,
  fromThreadMessageLike,
  type MessageStatus,
  type ThreadMessage,
} from '@assistant-ui/react';
import type { Message, Snapshot } from '../../core/snapshot.js';
import { COMPLETE, failed, RUNNING, toThreadMessage } from './message.js';

type Item = ExportedMessageRepository['messages'][number];

/** The empty reply that shows that a turn has not answered yet, or why it will not. */
export const AWAITED_ID = 'replykeep:awaited';

const versions = new WeakMap<ThreadMessage, { messageId: string; index: number }>();

/** The version that a stand-in stands for. */
export const versionOf = (message: ThreadMessage | undefined) => message && versions.get(message);

export const isRunning = ({ status }: Snapshot): boolean =>
  status === 'submitted' || status === 'streaming';

const emptyReply = (id: string, status: MessageStatus): ThreadMessage =>
  fromThreadMessageLike({ role: 'assistant', content: [] }, id, status);

export function toRepository(snapshot: Snapshot): ExportedMessageRepository {
  const { messages, status, error } = snapshot;
  const failure = status === 'error' && error ? failed(error.message) : undefined;
  const last = messages.at(-1);
  const items: Item[] = [];
  let headId: string | null = null;
  for (const message of messages) {
    let shown = toThreadMessage(message);
    if (failure && message === last && shown.role === 'assistant')
      shown = { ...shown, status: failure };
    items.push(...inOrder(headId, siblings(message, shown)));
    headId = message.id;
  }
  // Left to add its own, assistant-ui would take the prompt out of the thread when the user stops.
  const awaited = isRunning(snapshot) ? RUNNING : failure;
  if (awaited && last?.role !== 'assistant') {
    items.push({ parentId: headId, message: emptyReply(AWAITED_ID, awaited) });
    headId = AWAITED_ID;
  }
  return { messages: items, headId };
}

function siblings({ id, version }: Message, shown: ThreadMessage): ThreadMessage[] {
  return Array.from({ length: version.count }, (_, index) => {
    if (index === version.index) return shown;
    const standIn = emptyReply(`replykeep:version:${index}:${id}`, COMPLETE);
    versions.set(standIn, { messageId: id, index });
    return standIn;
  });
}

/**
 * assistant-ui numbers siblings in the order in which they came to their parent. So each but the
 * first is moved away and back, or a message that was shown alone would stay ahead of older ones.
 */
function inOrder(parentId: string | null, all: ThreadMessage[]): Item[] {
  const firstId = all[0]?.id ?? null;
  return all.flatMap((message, index) => {
    const item = { parentId, message };
    return index === 0 ? [item] : [{ parentId: firstId, message }, item];
  });
}
