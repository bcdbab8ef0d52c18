// What an app means by the list that it gives to `setMessages`.

import type { Message } from '../../core/snapshot.js';
import type { UIMessage } from '../../generated/types.js';

export type ListChange =
  | { kind: 'none' }
  /** The app has read these from its server. */
  | { kind: 'history' }
  | { kind: 'addition'; added: UIMessage[] }
  /**
   * If `regenerate` follows, `messageId` is to be answered again, or `prompt` sent in its place.
   * If not, it means `otherwise`.
   */
  | { kind: 'tail'; messageId?: string; prompt?: UIMessage; otherwise: ListChange }
  | { kind: 'unsafe'; advice: string };

const unsafe = (advice: string): ListChange => ({ kind: 'unsafe', advice });

export const ADVICE = {
  clear: 'To clear a chat, use client.deleteThread(id) or a new id.',
  remove: 'To remove a message, use thread.discard(id).',
  edit: 'To edit a prompt, call regenerate() right after it, or use sendMessage({ messageId, text }).',
  add: 'The store has none of these messages. To add them, use client.importThread(id, messages).',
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

export const isNamed = (shown: Message, { id }: UIMessage): boolean =>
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
  if (!last) return unsafe(ADVICE.clear);

  // A list that was made from ours has messages with a save state.
  const isFromOurs = given.some((message) => 'save' in message);
  if (isFromOurs && !old) return { kind: 'addition', added: given.slice(kept).map(contentOf) };
  if (kept === given.length - 1 && last.role === 'user' && old?.role !== 'assistant') {
    const otherwise: ListChange = isFromOurs ? unsafe(ADVICE.edit) : { kind: 'history' };
    return { kind: 'tail', messageId: old?.id, prompt: contentOf(last), otherwise };
  }
  if (!isFromOurs) return { kind: 'history' };
  if (kept === given.length) {
    return { kind: 'tail', messageId: last.id, otherwise: unsafe(ADVICE.remove) };
  }

  const has = (message: Message | undefined) => given.some((it) => message && isNamed(message, it));
  if (!shown.every(has)) return unsafe(ADVICE.remove);
  const isPrepended = kept === 0 && given.length > shown.length;
  return unsafe(isPrepended ? ADVICE.prepend : ADVICE.change);
}
