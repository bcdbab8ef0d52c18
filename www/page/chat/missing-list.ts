import type { ChatThread, Message } from 'replykeep';
import { announce, button, byId, el, setChildren } from '../dom.ts';
import { PartsView } from './parts-view.ts';

const WARNING = 'Erase this message? The store no longer has it, so this may be the only copy.';

/** The messages that the store once held and has not any more. */
export class MissingList {
  readonly #section = byId('missing');
  readonly #list = byId('missing-messages');
  #chat: ChatThread | undefined;
  #items = new Map<string, HTMLElement>();

  render(missing: readonly Message[], chat: ChatThread): void {
    const known = chat === this.#chat ? this.#items : undefined;
    const hadFocus = this.#section.contains(document.activeElement);
    if (known && missing.some(({ id }) => !known.has(id)))
      announce('The store has lost a message.');
    this.#chat = chat;
    this.#items = new Map(missing.map((it) => [it.id, known?.get(it.id) ?? item(it, chat)]));
    setChildren(this.#list, [...this.#items.values()]);
    this.#section.hidden = missing.length === 0;
    if (hadFocus && !this.#section.contains(document.activeElement)) byId('prompt').focus();
  }
}

function item({ id, role, parts }: Message, chat: ChatThread): HTMLElement {
  const body = new PartsView(chat, role);
  body.update(parts);
  return el(
    'li',
    {},
    el('h3', {}, role === 'user' ? 'You' : 'Assistant'),
    button('action retry', () => chat.retry(id), 'Restore'),
    button('action', () => confirm(WARNING) && chat.discard(id), 'Discard'),
    body.element,
  );
}
