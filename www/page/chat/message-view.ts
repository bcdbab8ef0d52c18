import type { ChatThread, Message } from 'replykeep';
import { announce, button, byId, el, setText } from '../dom.ts';
import { renderMarkdown } from './markdown.ts';
import { shortenIds, textOf } from './text.ts';

const OUTCOMES: Partial<Record<Message['outcome'], string>> = {
  interrupted: 'Interrupted',
  stopped: 'Stopped',
  failed: 'Failed',
  withheld: 'Withheld',
};

export interface Circumstances {
  canRegenerate: boolean;
  isStoredOnDevice: boolean;
}

function describeSave({ save, outcome }: Message, isStoredOnDevice: boolean): string {
  const copy = save.onDevice ? 'kept on this device' : 'only in this tab';
  switch (save.state) {
    case 'pending':
      return outcome === 'streaming' ? 'Streaming' : 'Checking the store';
    case 'retrying':
      return `Retrying the save · ${copy}`;
    case 'unsaved':
      return `Not saved · ${copy}`;
    case 'confirmed':
      return isStoredOnDevice ? 'Saved on this device' : 'Saved';
  }
}

/** One message. Its elements last as long as it does, so the focus stays where it was put. */
export class MessageView {
  readonly element = el('li', { className: 'message' });
  readonly #body = el('div', { className: 'body' });
  readonly #state = el('span', { className: 'state' });
  readonly #outcome = el('span', { className: 'tag' });
  readonly #reason = el('p', { className: 'reason' });
  readonly #retry: HTMLButtonElement;
  readonly #copy: HTMLButtonElement;
  readonly #discard: HTMLButtonElement;
  readonly #regenerate: HTMLButtonElement;
  #message: Message | undefined;

  constructor(chat: ChatThread, { id, role }: Message) {
    this.#retry = button('action retry', () => chat.retry(id), 'Retry');
    this.#copy = button('action', () => this.#copyText(), 'Copy');
    this.#regenerate = button('action', () => chat.regenerate({ messageId: id }), 'Regenerate');
    this.#discard = button(
      'action',
      () => confirm('Discard this message? It is not saved anywhere else.') && chat.discard(id),
      'Discard',
    );
    const actions = [this.#retry, this.#copy, this.#discard, this.#regenerate];
    this.element.dataset.role = role;
    this.element.append(
      el('h2', { className: 'unseen' }, role === 'user' ? 'You' : 'Assistant'),
      this.#body,
      el('footer', {}, this.#state, this.#outcome, el('span', {}, ...actions), this.#reason),
    );
  }

  update(message: Message, { canRegenerate, isStoredOnDevice }: Circumstances): void {
    const before = this.#message;
    const { save, outcome, role } = message;
    const saveLabel = describeSave(message, isStoredOnDevice);
    this.#message = message;
    if (!before || textOf(before) !== textOf(message)) {
      const text = textOf(message);
      this.#body.replaceChildren(role === 'user' ? text : renderMarkdown(text));
    }
    Object.assign(this.element.dataset, { save: save.state, outcome });
    this.#state.dataset.state = save.state;
    setText(this.#state, saveLabel);
    setText(this.#outcome, OUTCOMES[outcome] ?? '');
    setText(this.#reason, shortenIds(save.reason ?? ''));

    const isUnsaved = save.state === 'unsaved';
    const isFinishedReply = role === 'assistant' && outcome !== 'streaming';
    this.#retry.hidden = !isUnsaved;
    this.#discard.hidden = !isUnsaved;
    this.#copy.hidden = !isUnsaved && !isFinishedReply;
    this.#regenerate.hidden = !canRegenerate || !isFinishedReply;

    // A screen reader hears of a save only if it ran into trouble.
    const states = [before?.save.state ?? save.state, save.state];
    const hasTrouble = states.includes('retrying') || states.includes('unsaved');
    if (hasTrouble && states[0] !== states[1]) announce(`${saveLabel}.`);
  }

  readOut(): void {
    announce(`${this.#outcome.textContent || 'Assistant'}: ${this.#body.textContent}`);
  }

  async #copyText(): Promise<void> {
    try {
      await navigator.clipboard.writeText(textOf(this.#message as Message));
      setText(this.#copy, 'Copied');
      announce('Copied.');
      setTimeout(() => setText(this.#copy, 'Copy'), 1500);
    } catch {
      getSelection()?.selectAllChildren(this.#body);
      setText(byId('error'), 'The browser refused to copy. The text is selected for you.');
    }
  }
}
