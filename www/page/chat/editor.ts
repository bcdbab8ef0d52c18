import { button, el, isSubmitKey } from '../dom.ts';

/** Takes a prompt's place while it is being edited. */
export class Editor {
  readonly element = el('div', { className: 'editor' });
  readonly #text = el('textarea', { ariaLabel: 'Edited prompt', rows: 1 });

  constructor(actions: { send(text: string): void; close(): void }) {
    const send = (): void => {
      actions.close();
      actions.send(this.#text.value.trim());
    };
    this.element.append(
      this.#text,
      button('button', actions.close, 'Cancel'),
      button('button primary', send, 'Send edit'),
    );
    this.#text.onkeydown = (event) => {
      if (!isSubmitKey(event)) return;
      event.preventDefault();
      send();
    };
    this.element.onkeydown = (event) => {
      if (event.key !== 'Escape' || event.isComposing) return;
      // Anywhere else, this key stops the reply.
      event.stopPropagation();
      actions.close();
    };
  }

  open(text: string): void {
    this.#text.value = text;
    this.#text.focus();
  }
}
