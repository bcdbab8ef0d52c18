import type { ChatThread, Message, ThreadSummary } from 'replykeep';
import { el, setText } from '../dom.ts';

const isInTrouble = ({ save }: Message): boolean =>
  save.state === 'retrying' || save.state === 'unsaved';

/** Says in the list whether a thread is at work, or not saved. */
export class ThreadMark {
  readonly element = el('span', { className: 'state' });
  #unsubscribe: (() => void) | undefined;

  /** A summary is the same for a streaming reply and for a failing save. The messages are not. */
  update({ unsettled, unsaved }: ThreadSummary, open: () => ChatThread): void {
    this.end();
    this.element.hidden = !unsettled && !unsaved;
    if (unsettled && unsaved) {
      const chat = open();
      const read = (): void => this.#show(chat.getSnapshot().messages.some(isInTrouble));
      this.#unsubscribe = chat.subscribe(read);
      read();
    } else {
      this.#show(unsaved);
    }
  }

  end(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
  }

  #show(isUnsaved: boolean): void {
    this.element.dataset.state = isUnsaved ? 'unsaved' : 'pending';
    setText(this.element, isUnsaved ? 'Not saved' : 'Working');
  }
}
