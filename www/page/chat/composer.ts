import { byId, setText } from '../dom.ts';

export class Composer {
  readonly #prompt = byId<HTMLTextAreaElement>('prompt');
  readonly #button = byId<HTMLButtonElement>('send');
  #isGenerating = false;

  constructor(actions: { send(text: string): void; stop(): void }) {
    const send = (): void => {
      const text = this.#prompt.value.trim();
      if (!text || this.#isGenerating || this.#button.disabled) return;
      this.#prompt.value = '';
      actions.send(text);
    };
    byId('composer').onsubmit = (event) => {
      event.preventDefault();
      if (this.#isGenerating) actions.stop();
      else send();
    };
    this.#prompt.onkeydown = (event) => {
      if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      send();
    };
    document.addEventListener('keydown', (event) => {
      if (event.key === 'Escape' && !event.isComposing && this.#isGenerating) actions.stop();
    });
  }

  render(isGenerating: boolean): void {
    this.#isGenerating = isGenerating;
    this.#button.disabled = false;
    setText(this.#button, isGenerating ? 'Stop' : 'Send');
  }

  focus(): void {
    this.#prompt.focus();
  }
}
