import type { ChatThread, Snapshot } from 'replykeep';
import { byId, setChildren } from '../dom.ts';
import { type Circumstances, MessageView } from './message-view.ts';
import { isGenerating } from './text.ts';

/** How far from the end the reader may be, and still be carried along. */
const FOLLOW_PX = 80;

export class Transcript {
  readonly #list = byId('messages');
  readonly #scroller = byId('scroller');
  #chat: ChatThread | undefined;
  #views = new Map<string, MessageView>();
  #wasGenerating = false;

  constructor() {
    byId('load-older').onclick = () => this.#chat?.loadOlder();
  }

  render(snapshot: Snapshot, chat: ChatThread, circumstances: Circumstances): void {
    const { messages, loading, hasOlder } = snapshot;
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    const isFollowing =
      chat !== this.#chat ||
      this.#views.size === 0 ||
      snapshot.status === 'submitted' ||
      scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
    const focused = this.#list.contains(document.activeElement) ? document.activeElement : null;
    const known = chat === this.#chat ? this.#views : undefined;

    this.#chat = chat;
    this.#views = new Map();
    for (const message of messages) {
      const view = known?.get(message.id) ?? new MessageView(chat, message);
      const isLast = message === messages.at(-1) && !isGenerating(snapshot);
      view.update(message, {
        ...circumstances,
        canRegenerate: circumstances.canRegenerate && isLast,
      });
      this.#views.set(message.id, view);
    }
    setChildren(
      this.#list,
      [...this.#views.values()].map((view) => view.element),
    );
    this.#list.dataset.status = snapshot.status;
    byId('welcome').hidden = loading || messages.length > 0;
    byId('load-older').hidden = !hasOlder;

    // A reply is read out once, when it ends, and not word by word.
    const last = messages.at(-1);
    const hasEnded = known && this.#wasGenerating && !isGenerating(snapshot);
    if (hasEnded && last?.role === 'assistant') this.#views.get(last.id)?.readOut();
    this.#wasGenerating = isGenerating(snapshot);

    if (isFollowing) this.#scroller.scrollTop = messages.length ? this.#scroller.scrollHeight : 0;
    // A button that goes away must not take the keyboard's place with it.
    if (focused && !focused.checkVisibility()) byId('prompt').focus();
  }
}
