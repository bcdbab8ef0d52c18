import type { ChatThread } from 'replykeep';
import { recall, remember } from '../memory.ts';

/** To the runtime a deleted thread is an empty one, whose id may be used again. Not so here. */
export class DeletedThreads {
  readonly #systemId: string;

  constructor(systemId: string, onChangeInOtherTab: () => void) {
    this.#systemId = systemId;
    addEventListener('storage', onChangeInOtherTab);
  }

  add(threadId: string): void {
    remember(`deleted ${this.#systemId} ${threadId}`, true);
  }

  /** Whether it was deleted in this browser, or elsewhere with nothing left to show. */
  has(chat: ChatThread): boolean {
    const { error, messages, missing } = chat.getSnapshot();
    if (messages.length + missing.length > 0) return false;
    return error?.code === 'gone' || recall(`deleted ${this.#systemId} ${chat.id}`, false);
  }
}
