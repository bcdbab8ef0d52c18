import type { ChatThread, Message } from 'replykeep';
import { announce, button, byId, el, setText } from '../dom.ts';
import { Editor } from './editor.ts';
import { PartsView } from './parts-view.ts';
import { shortenIds, textOf } from './text.ts';
import { VersionPicker } from './version-picker.ts';

const OUTCOMES: Partial<Record<Message['outcome'], string>> = {
  interrupted: 'Interrupted',
  stopped: 'Stopped',
  failed: 'Failed',
  withheld: 'Withheld',
};

interface Circumstances {
  canRegenerate: boolean;
  canEdit: boolean;
  canSwitch: boolean;
  isStoredOnDevice: boolean;
}

function describeSave({ save, outcome, queued }: Message, isStoredOnDevice: boolean): string {
  const copy = save.onDevice ? 'kept on this device' : 'only in this tab';
  if (queued) return `Queued · ${copy}`;
  switch (save.state) {
    case 'pending':
      return outcome === 'streaming' ? 'Streaming' : 'Checking the store';
    case 'retrying':
      return `Retrying the save · ${copy}`;
    case 'unsaved':
      return `Not saved · ${copy}`;
    case 'accepted':
      return `Accepted as it is · ${copy}`;
    case 'confirmed':
      return isStoredOnDevice ? 'Saved on this device' : 'Saved';
  }
}

/** An `unsaved` message may be in the store all the same: cut short, or not yet read back. */
function discardWarning({ role, version }: Message): string {
  const erases = 'This erases it from this device, and from the store if it is there.';
  if (version.count < 2) return `Discard this message? ${erases}`;
  const reply = role === 'user' ? ' Its reply goes too.' : '';
  return `Discard this version? ${erases}${reply} The other versions stay, and so do later turns.`;
}

/** One message. Its elements last as long as it does, so the focus stays where it was put. */
export class MessageView {
  readonly element = el('li', { className: 'message' });
  readonly #parts: PartsView;
  readonly #editor: Editor;
  readonly #versions: VersionPicker;
  readonly #state = el('span', { className: 'state' });
  readonly #outcome = el('span', { className: 'tag' });
  readonly #reason = el('p', { className: 'reason' });
  readonly #receivedText = el('p');
  readonly #received = el(
    'details',
    { className: 'received' },
    el('summary', {}, 'The store rewrote this. Show it as received'),
    this.#receivedText,
  );
  readonly #retry: HTMLButtonElement;
  readonly #accept: HTMLButtonElement;
  readonly #copy: HTMLButtonElement;
  readonly #discard: HTMLButtonElement;
  readonly #regenerate: HTMLButtonElement;
  readonly #edit: HTMLButtonElement;
  readonly #cancel: HTMLButtonElement;
  #message: Message | undefined;

  constructor(chat: ChatThread, { id, role }: Message) {
    this.#parts = new PartsView(chat, role);
    this.#versions = new VersionPicker((index) => chat.switchVersion(id, index));
    this.#editor = new Editor({
      send: (text) => {
        const files = this.#message?.parts.filter((part) => part.type === 'file') ?? [];
        if (text) chat.sendMessage({ messageId: id, text, files });
        else if (files.length > 0) chat.sendMessage({ messageId: id, files });
      },
      close: () => this.#setEditing(false),
    });
    this.#edit = button('action', () => this.#setEditing(true), 'Edit');
    this.#cancel = button('action', () => chat.discard(id), 'Cancel');
    this.#cancel.ariaLabel = 'Cancel this queued message';
    this.#retry = button('action retry', () => chat.retry(id), 'Retry');
    this.#accept = button('action', () => chat.accept(id), 'Accept');
    this.#accept.title = "Stop flagging it, and show the store's copy if there is one";
    this.#copy = button('action', () => this.#copyText(), 'Copy');
    this.#regenerate = button('action', () => chat.regenerate({ messageId: id }), 'Regenerate');
    this.#discard = button(
      'action',
      () => confirm(discardWarning(this.#message as Message)) && chat.discard(id),
      'Discard',
    );
    const actions = [
      this.#retry,
      this.#accept,
      this.#copy,
      this.#discard,
      this.#regenerate,
      this.#edit,
      this.#cancel,
    ];
    const controls = el('span', { className: 'actions' }, this.#versions.element, ...actions);
    this.element.dataset.role = role;
    this.element.append(
      el('h2', { className: 'unseen' }, role === 'user' ? 'You' : 'Assistant'),
      this.#parts.element,
      role === 'user' ? this.#editor.element : '',
      el('footer', {}, this.#state, this.#outcome, controls, this.#reason, this.#received),
    );
  }

  get isStreaming(): boolean {
    return this.#message?.outcome === 'streaming';
  }

  update(message: Message, circumstances: Circumstances): void {
    const { canRegenerate, canEdit, canSwitch, isStoredOnDevice } = circumstances;
    const before = this.#message;
    const { save, outcome, role, queued = false } = message;
    const saveLabel = describeSave(message, isStoredOnDevice);
    this.#message = message;
    if (before?.parts !== message.parts) this.#parts.update(message.parts);
    this.#versions.update(message.version, canSwitch);
    Object.assign(this.element.dataset, { save: save.state, outcome, queued });
    this.#state.dataset.state = save.state;
    setText(this.#state, saveLabel);
    setText(this.#outcome, OUTCOMES[outcome] ?? '');
    setText(this.#reason, shortenIds(save.reason ?? ''));
    setText(this.#receivedText, message.received ?? '');
    this.#received.hidden = message.received === undefined;

    const isUnsaved = save.state === 'unsaved';
    const isFinishedReply = role === 'assistant' && outcome !== 'streaming';
    const hasUnsentAnswer =
      (outcome === 'failed' || outcome === 'interrupted') &&
      message.parts.some((part) => part.state === 'approval-responded');
    this.#retry.hidden = !isUnsaved && !hasUnsentAnswer;
    this.#accept.hidden = !isUnsaved;
    const isOneOfSeveral = message.version.count > 1 && canSwitch;
    this.#discard.hidden = !isUnsaved && save.state !== 'accepted' && !isOneOfSeveral;
    this.#copy.hidden = !isUnsaved && !isFinishedReply;
    this.#regenerate.hidden = !canRegenerate || !isFinishedReply;
    this.#edit.hidden = !canEdit || role !== 'user' || queued;
    this.#cancel.hidden = !queued;
    if (queued && !before?.queued) announce('Queued.');

    // A screen reader hears of a save only if it ran into trouble.
    const states = [before?.save.state ?? save.state, save.state];
    const hasTrouble = states.includes('retrying') || states.includes('unsaved');
    if (hasTrouble && states[0] !== states[1]) announce(`${saveLabel}.`);
  }

  readOut(): void {
    announce(`${this.#outcome.textContent || 'Assistant'}: ${this.#parts.spoken}`);
  }

  /** Takes the focus from the version that was shown in its place, if that was just switched. */
  inheritFocus(from: Element): boolean {
    return this.#versions.inheritFocus(from);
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
      setText(byId('error'), 'The browser refused to copy. The text is selected for you.');
    }
  }
}
