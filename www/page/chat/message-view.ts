import type { ChatThread, Message } from 'replykeep';
import { messageNotice, versionPicker } from 'replykeep/notice';
import { announce, button, el, setText } from '../dom.ts';
import { showPageError } from '../errors.ts';
import { discardWords } from './discard-words.ts';
import { Editor } from './editor.ts';
import { PartsView } from './parts-view.ts';
import { shortenIds, textOf } from './text.ts';

interface Circumstances {
  canRegenerate: boolean;
  canContinue: boolean;
  canEdit: boolean;
  canSwitch: boolean;
  isStoredOnDevice: boolean;
}

/** For developers: `save.state` as it is, and `save.onDevice` where the notice does not tell it. */
function saveLabel({ save, queued }: Message, isStoredOnDevice: boolean): string {
  if (save.state === 'confirmed' && !isStoredOnDevice) return save.state;
  if (save.state === 'unsaved' || (save.state === 'pending' && !queued)) return save.state;
  return `${save.state} · ${save.onDevice ? 'on this device' : 'only in this tab'}`;
}

/** Whether the turn that was to bring the user's approval or denial to the model broke off. */
function hasUnsentAnswer({ outcome, parts }: Message): boolean {
  const hasBrokenOff = outcome === 'failed' || outcome === 'interrupted';
  return hasBrokenOff && parts.some((part) => part.state === 'approval-responded');
}

/** One message. Its elements last as long as it does, so the focus stays where it was put. */
export class MessageView {
  readonly element = el('li', { className: 'message' });
  readonly #chat: ChatThread;
  readonly #parts: PartsView;
  readonly #editor: Editor;
  readonly #notice: ReturnType<typeof messageNotice>;
  readonly #versions: ReturnType<typeof versionPicker>;
  readonly #state = el('span', { className: 'state', title: 'save.state' });
  readonly #reason = el('p', { className: 'reason', title: 'save.reason' });
  readonly #receivedText = el('p');
  readonly #received = el(
    'details',
    { className: 'received' },
    el('summary', {}, 'The store rewrote this. Show it as received'),
    this.#receivedText,
  );
  readonly #continue: HTMLButtonElement;
  readonly #copy: HTMLButtonElement;
  readonly #regenerate: HTMLButtonElement;
  readonly #edit: HTMLButtonElement;
  #message: Message | undefined;
  #hadTrouble = false;

  constructor(chat: ChatThread, message: Message) {
    const { id, role } = message;
    const notice = el('p', { className: 'notice' });
    const versions = el('span', { className: 'versions' });
    this.#chat = chat;
    this.#parts = new PartsView(chat, role);
    this.#notice = messageNotice(notice, { message, chat });
    this.#versions = versionPicker(versions, { message, chat });
    this.#editor = new Editor({
      send: (text) => {
        const files = this.#message?.parts.filter((part) => part.type === 'file') ?? [];
        if (text) chat.sendMessage({ messageId: id, text, files });
        else if (files.length > 0) chat.sendMessage({ messageId: id, files });
      },
      close: () => this.#setEditing(false),
    });
    this.#edit = button('action', () => this.#setEditing(true), 'Edit');
    this.#continue = button('action', () => chat.sendMessage(), 'Continue');
    this.#copy = button('action', () => this.#copyText(), 'Copy');
    this.#regenerate = button('action', () => chat.regenerate({ messageId: id }), 'Regenerate');
    const actions = [this.#continue, this.#copy, this.#regenerate, this.#edit];
    const bar = el('div', { className: 'bar' }, this.#state, ...actions);
    this.element.dataset.role = role;
    this.element.append(
      el('h2', { className: 'unseen' }, role === 'user' ? 'You' : 'Assistant'),
      this.#parts.element,
      role === 'user' ? this.#editor.element : '',
      el('footer', {}, bar, versions, notice, this.#reason, this.#received),
    );
  }

  get isStreaming(): boolean {
    return this.#message?.outcome === 'streaming';
  }

  update(message: Message, circumstances: Circumstances): void {
    const { canRegenerate, canContinue, canEdit, canSwitch, isStoredOnDevice } = circumstances;
    const [before, chat] = [this.#message, this.#chat];
    const { save, outcome, role, queued = false } = message;
    this.#message = message;
    if (before?.parts !== message.parts) this.#parts.update(message.parts);
    this.#notice.update({ message, chat, words: discardWords(message) });
    this.#versions.update({ message, chat, disabled: !canSwitch });
    Object.assign(this.element.dataset, { save: save.state, outcome, queued });
    this.#state.dataset.state = save.state;
    setText(this.#state, saveLabel(message, isStoredOnDevice));
    setText(this.#reason, shortenIds(save.reason ?? ''));
    setText(this.#receivedText, message.received ?? '');
    this.#received.hidden = message.received === undefined;

    const isFinishedReply = role === 'assistant' && outcome !== 'streaming';
    this.#continue.hidden = !canContinue || !hasUnsentAnswer(message);
    this.#copy.hidden = save.state !== 'unsaved' && !isFinishedReply;
    this.#regenerate.hidden = !canRegenerate || !isFinishedReply;
    this.#edit.hidden = !canEdit || role !== 'user' || queued;

    // A screen reader hears neither a notice that comes with its message, nor one that goes.
    if (queued && !before?.queued) announce('Queued.');
    if (this.#hadTrouble && save.state === 'confirmed') announce('Saved.');
    if (save.state !== 'pending') this.#hadTrouble = save.state !== 'confirmed';
  }

  readOut(): void {
    announce(`Assistant: ${this.#parts.spoken}`);
  }

  #setEditing(isEditing: boolean): void {
    this.element.classList.toggle('is-editing', isEditing);
    if (isEditing) this.#editor.open(textOf(this.#message as Message));
    else this.#edit.focus();
  }

  async #copyText(): Promise<void> {
    try {
      await navigator.clipboard.writeText(textOf(this.#message as Message));
      setText(this.#copy, 'Copied');
      announce('Copied.');
      setTimeout(() => setText(this.#copy, 'Copy'), 1500);
    } catch {
      getSelection()?.selectAllChildren(this.#parts.element);
      showPageError('The browser refused to copy. The text is selected for you.');
    }
  }
}
