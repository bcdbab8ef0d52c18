// What an app means by the list that it gives to `setMessages`.

import type { Message } from '../../core/snapshot.js';
import type { UIMessage } from '../../generated/types.js';

export type ListChange =
  | { kind: 'none' }
  /** The app has read these from its server. */
  | { kind: 'history' }
  | { kind: 'addition'; added: UIMessage[] }
  /** The list ends early, at `messageId`, which has new content if there is an `edited`. */
  | { kind: 'tail'; messageId: string; edited?: UIMessage }
  | { kind: 'unsafe'; advice: string };

export const ADVICE = {
  clear: 'To clear a chat, use client.deleteThread(id) or a new id.',
  remove: 'To remove a message, use thread.discard(id).',
  edit: 'To edit a prompt, call regenerate() right after it, or use sendMessage({ messageId, text }).',
  prepend: 'To show older messages, use thread.loadOlder().',
  change:
    'To change a stored message, change it on the server and use thread.refetch(). ' +
    'Keep a vote or a flag in your own state.',
};

/** Without the fields that a snapshot adds. */
const contentOf = ({ id, role, parts, metadata }: UIMessage): UIMessage => ({
  id,
  role,
  parts,
  metadata,
});

const isNamed = (shown: Message, { id }: UIMessage): boolean =>
  id === shown.id || id === shown.serverId;

function isSame(shown: Message | undefined, given: UIMessage): boolean {
  if (!shown || shown === given) return Boolean(shown);
  const textOf = ({ role, parts, metadata }: UIMessage) => JSON.stringify([role, parts, metadata]);
  return isNamed(shown, given) && textOf(shown) === textOf(given);
}

export function changeOf(shown: readonly Message[], given: readonly UIMessage[]): ListChange {
  const differs = given.findIndex((message, index) => !isSame(shown[index], message));
  const kept = differs < 0 ? given.length : differs;
  const [old, last] = [shown[kept], given.at(-1)];
  if (kept === given.length && !old) return { kind: 'none' };
  if (!last) return { kind: 'unsafe', advice: ADVICE.clear };

  // A list that was made from ours has messages with a save state.
  const isFromOurs = given.some((message) => 'save' in message);
  const replacesPrompt = kept === given.length - 1 && old?.role === 'user' && last.role === 'user';
  if (replacesPrompt && (isFromOurs || isNamed(old, last))) {
    return { kind: 'tail', messageId: old.id, edited: contentOf(last) };
  }
  if (!isFromOurs) return { kind: 'history' };
  if (!old) return { kind: 'addition', added: given.slice(kept).map(contentOf) };
  if (kept === given.length) return { kind: 'tail', messageId: last.id };

  const has = (message: Message | undefined) => given.some((it) => message && isNamed(message, it));
  if (!shown.every(has)) return { kind: 'unsafe', advice: ADVICE.remove };
  const isPrepended = kept === 0 && given.length > shown.length;
  return { kind: 'unsafe', advice: isPrepended ? ADVICE.prepend : ADVICE.change };
}
