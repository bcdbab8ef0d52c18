import type { ChatThread, Message, Snapshot } from 'replykeep';
import { byId, setChildren } from '../dom.ts';
import type { Session } from '../session.ts';
import { MessageView } from './message-view.ts';
import { MissingList } from './missing-list.ts';
import { isGenerating } from './text.ts';

/** How far from the end the reader may be, and still be carried along. */
const FOLLOW_PX = 80;

export class Transcript {
  readonly #list = byId('messages');
  readonly #scroller = byId('scroller');
  readonly #missing = new MissingList();
  #chat: ChatThread | undefined;
  #views = new Map<string, MessageView>();
  #wasGenerating = false;

  constructor() {
    byId('load-older').onclick = () => this.#chat?.loadOlder();
  }

  render(snapshot: Snapshot, chat: ChatThread, { facts, savedBy }: Session): void {
    const { messages, missing, loading, hasOlder } = snapshot;
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    const isFollowing =
      chat !== this.#chat ||
      this.#views.size === 0 ||
      snapshot.status === 'submitted' ||
      this.#isNewlyQueued(messages.at(-1)) ||
      scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
    const focused = this.#list.contains(document.activeElement) ? document.activeElement : null;
    const known = chat === this.#chat ? this.#views : undefined;
    // The version picker moves the focus to the next version's arrow by itself.
    const isOnArrow = Boolean(focused?.closest('[data-versions]'));
    const { regenerate = 'any', edits = false } = facts;
    const isIdle = !isGenerating(snapshot);

    this.#chat = chat;
    this.#views = new Map();
    for (const message of messages) {
      const view = known?.get(message.id) ?? new MessageView(chat, message);
      const isLast = message === messages.at(-1);
      const wasStreaming = view.isStreaming;
      view.update(message, {
        canRegenerate: isIdle && (regenerate === 'any' || (regenerate === 'last' && isLast)),
        canContinue: isIdle && isLast,
        canEdit: edits,
        canSwitch: isIdle,
        isStoredOnDevice: savedBy === 'device',
      });
      // With a prompt queued behind it, a reply ends while generation goes on.
      if (wasStreaming && !view.isStreaming && !isLast) view.readOut();
      this.#views.set(message.id, view);
    }
    setChildren(
      this.#list,
      [...this.#views.values()].map((view) => view.element),
    );
    this.#missing.render(missing, chat);
    this.#list.dataset.status = snapshot.status;
    byId('welcome').hidden = loading || messages.length + missing.length > 0;
    byId('load-older').hidden = !hasOlder;

    // A reply is read out once, when it ends, and not word by word.
    const last = messages.at(-1);
    const hasEnded = known && this.#wasGenerating && isIdle;
    if (hasEnded && last?.role === 'assistant') this.#views.get(last.id)?.readOut();
    this.#wasGenerating = !isIdle;

    if (isFollowing) this.#scroller.scrollTop = messages.length ? this.#scroller.scrollHeight : 0;
    // A button that goes away must not take the keyboard's place with it.
    if (focused && !isOnArrow && !focused.checkVisibility()) byId('prompt').focus();
  }

  #isNewlyQueued(message: Message | undefined): boolean {
    return Boolean(message?.queued && !this.#views.has(message.id));
  }
}
