import { announce, button, byId, el, isSubmitKey, labelled, oneAtATime, setText } from '../dom.ts';
import { showPageError } from '../errors.ts';
import type { Draft } from './drafts.ts';

/** A file travels as a data URL, in every later request of its thread. */
const MAX_FILE_MB = 2;

interface Actions {
  send(prompt: { text: string; files: File[] } | { files: File[] }): void;
  stop(): void;
  keep(draft: Draft): void;
}

export class Composer {
  readonly #prompt = byId<HTMLTextAreaElement>('prompt');
  readonly #send = byId<HTMLButtonElement>('send');
  readonly #stop = byId<HTMLButtonElement>('stop');
  readonly #actions: Actions;
  #files: File[] = [];

  constructor(takesFiles: boolean, actions: Actions) {
    this.#actions = actions;
    const send = (event: Event): void => {
      event.preventDefault();
      const [text, files] = [this.#prompt.value.trim(), this.#files];
      if ((!text && files.length === 0) || this.#send.disabled) return;
      this.#prompt.value = '';
      this.#setFiles([]);
      showPageError('');
      actions.send(text ? { text, files } : { files });
    };
    byId('composer').onsubmit = send;
    this.#prompt.oninput = () => this.#keep();
    this.#prompt.onkeydown = (event) => {
      if (isSubmitKey(event)) send(event);
    };
    this.#stop.onclick = actions.stop;
    document.addEventListener('keydown', (event) => {
      if (event.key === 'Escape' && !event.isComposing && !this.#stop.hidden) actions.stop();
    });

    const picker = byId<HTMLInputElement>('files');
    byId('attach').hidden = !takesFiles;
    // It moves into Stop's place, where the second half of a double click would hit it.
    byId('attach').onclick = oneAtATime(() => picker.click());
    picker.onchange = () => {
      this.#attach([...(picker.files ?? [])]);
      picker.value = '';
    };
  }

  get hasText(): boolean {
    return this.#prompt.value !== '';
  }

  restore({ text, files }: Draft): void {
    this.#prompt.value = text;
    this.#showFiles(files);
  }

  render(isGenerating: boolean): void {
    if (!isGenerating && document.activeElement === this.#stop) this.#send.focus();
    this.#stop.hidden = !isGenerating;
    this.#send.disabled = false;
    setText(this.#send, isGenerating ? 'Queue' : 'Send');
  }

  focus(): void {
    this.#prompt.focus();
  }

  #attach(files: File[]): void {
    const fits = (file: File): boolean => file.size <= MAX_FILE_MB * 1e6;
    const refused = files.filter((file) => !fits(file));
    const problems = refused.map(({ name }) => `${name} is over the demo's ${MAX_FILE_MB} MB.`);
    showPageError(problems.join(' '));
    for (const { name } of files.filter(fits)) announce(`Attached ${name}.`);
    this.#setFiles([...this.#files, ...files.filter(fits)]);
  }

  #keep(): void {
    // Send is disabled until there is a thread to keep a draft for.
    if (!this.#send.disabled) this.#actions.keep({ text: this.#prompt.value, files: this.#files });
  }

  #setFiles(files: File[]): void {
    this.#showFiles(files);
    this.#keep();
  }

  #showFiles(files: File[]): void {
    this.#files = files;
    const items = files.map((file) => {
      const detach = (): void => {
        this.#setFiles(files.filter((other) => other !== file));
        byId('attach').focus();
      };
      const remove = labelled(`Remove ${file.name}`, button('', detach, '×'));
      return el('li', { className: 'file' }, file.name, remove);
    });
    byId('attachments').replaceChildren(...items);
  }
}
