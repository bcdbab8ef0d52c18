import type { Message } from 'replykeep';
import { announce, button, el, labelled, setText } from '../dom.ts';

export class VersionPicker {
  readonly element = el('span', { className: 'versions', role: 'group' });
  readonly #position = el('span', { ariaHidden: 'true' });
  readonly #previous: HTMLButtonElement;
  readonly #next: HTMLButtonElement;
  #index = 0;

  constructor(switchTo: (index: number) => void) {
    // An arrow that is really `disabled` would drop the focus on reaching the last version.
    const arrow = (label: string, face: string, step: number): HTMLButtonElement => {
      const move = (): void => {
        if (control.ariaDisabled !== 'true') switchTo(this.#index + step);
      };
      const control = labelled(label, button('action', move, face));
      return control;
    };
    this.#previous = arrow('Previous version', '‹', -1);
    this.#next = arrow('Next version', '›', 1);
    this.element.append(this.#previous, this.#position, this.#next);
  }

  update({ index, count }: Message['version'], canSwitch: boolean): void {
    this.#index = index;
    this.element.hidden = count < 2;
    this.element.ariaLabel = `Version ${index + 1} of ${count}`;
    setText(this.#position, `${index + 1} / ${count}`);
    this.#previous.ariaDisabled = String(!canSwitch || index === 0);
    this.#next.ariaDisabled = String(!canSwitch || index === count - 1);
  }

  /** Each version is a message of its own, so the arrow that was pressed has left the page. */
  inheritFocus(from: Element): boolean {
    const arrow = [this.#previous, this.#next].find((it) => it.ariaLabel === from.ariaLabel);
    if (!arrow || this.element.hidden) return false;
    arrow.focus();
    announce(`${this.element.ariaLabel}.`);
    return true;
  }
}
