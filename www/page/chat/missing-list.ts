import type { ChatThread, Message } from 'replykeep';
import { messageNotice } from 'replykeep/notice';
import { announce, byId, el, setChildren } from '../dom.ts';
import { PartsView } from './parts-view.ts';

interface Item {
  element: HTMLElement;
  notice: ReturnType<typeof messageNotice>;
}

/** The messages that the store once held and has not any more. */
export class MissingList {
  readonly #section = byId('missing');
  readonly #list = byId('missing-messages');
  #chat: ChatThread | undefined;
  #items = new Map<string, Item>();

  render(missing: readonly Message[], chat: ChatThread): void {
    const known = chat === this.#chat ? this.#items : undefined;
    const hadFocus = this.#section.contains(document.activeElement);
    if (known && missing.some(({ id }) => !known.has(id)))
      announce('The store has lost a message.');
    this.#chat = chat;
    this.#items = new Map();
    for (const message of missing) {
      const item = known?.get(message.id) ?? makeItem(message, chat);
      item.notice.update({ message, chat });
      this.#items.set(message.id, item);
    }
    setChildren(
      this.#list,
      [...this.#items.values()].map((item) => item.element),
    );
    this.#section.hidden = missing.length === 0;
    if (hadFocus && !this.#section.contains(document.activeElement)) byId('prompt').focus();
  }
}

function makeItem(message: Message, chat: ChatThread): Item {
  const heading = el('h3', {}, message.role === 'user' ? 'You' : 'Assistant');
  const body = new PartsView(chat, message.role);
  const notice = el('p', { className: 'notice' });
  body.update(message.parts);
  return {
    element: el('li', {}, heading, body.element, notice),
    notice: messageNotice(notice, { message, chat }),
  };
}
