import { button, byId, el } from '../dom.ts';
import { recall, remember } from '../memory.ts';

interface Entry {
  id: string;
  title: string;
}

/** The threads that this browser has seen. The HTTP contract has no route that lists them. */
export class ThreadList {
  readonly #key: string;
  readonly #onDelete: (id: string) => void;
  #entries: Entry[] = [];
  #current = '';

  constructor(scope: string, onDelete: (id: string) => void) {
    this.#key = `threads ${scope}`;
    this.#onDelete = onDelete;
  }

  select(id: string): void {
    this.#current = id;
    this.#change((entries) => entries);
  }

  add(id: string, title: string): void {
    if (this.#entries.some((entry) => entry.id === id)) return;
    const entry = { id, title: title.slice(0, 80) };
    this.#change((entries) => [entry, ...entries.filter((other) => other.id !== id)]);
  }

  remove(id: string): void {
    this.#change((entries) => entries.filter((entry) => entry.id !== id));
  }

  /** Starts from what is stored, which another tab may have added to. */
  #change(edit: (entries: Entry[]) => Entry[]): void {
    this.#entries = edit(recall(this.#key, this.#entries));
    remember(this.#key, this.#entries);
    byId('threads').replaceChildren(...this.#entries.map((entry) => this.#item(entry)));
  }

  #item({ id, title }: Entry): HTMLElement {
    const ariaCurrent = id === this.#current ? 'page' : null;
    const link = el('a', { href: `#${encodeURIComponent(id)}`, ariaCurrent }, title);
    const remove = button('remove', () => confirm(`Delete “${title}”?`) && this.#onDelete(id), '×');
    remove.ariaLabel = `Delete ${title}`;
    return el('li', {}, link, remove);
  }
}
