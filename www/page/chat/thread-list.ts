import type { ThreadList as Source, ThreadSummary } from 'replykeep';
import { button, byId, el, labelled, setChildren, setText } from '../dom.ts';

interface Actions {
  rename(id: string, title: string): void;
  remove(id: string): void;
}

/** One thread. Its elements last as long as it does, so the focus stays where it was put. */
class Entry {
  readonly element = el('li');
  readonly #link: HTMLAnchorElement;
  readonly #mark = el('span', { className: 'state' });
  readonly #rename: HTMLButtonElement;
  readonly #remove: HTMLButtonElement;
  #title = '';

  constructor(id: string, actions: Actions) {
    const rename = (): void => {
      const title = prompt('Title', this.#title);
      if (title !== null) actions.rename(id, title.trim());
    };
    const remove = () => confirm(`Delete “${this.#title}”?`) && actions.remove(id);
    this.#link = el('a', { href: `#${encodeURIComponent(id)}` });
    this.#rename = button('', rename, '✎');
    this.#remove = button('', remove, '×');
    this.element.append(this.#link, this.#mark, this.#rename, this.#remove);
  }

  update({ title, unsettled, unsaved }: ThreadSummary, isCurrent: boolean): void {
    this.#title = title || 'Untitled';
    setText(this.#link, this.#title);
    this.#link.ariaCurrent = isCurrent ? 'page' : null;
    this.#mark.hidden = !unsettled && !unsaved;
    this.#mark.dataset.state = unsettled ? 'pending' : 'unsaved';
    setText(this.#mark, unsettled ? 'Working' : 'Not saved');
    labelled(`Rename ${this.#title}`, this.#rename);
    labelled(`Delete ${this.#title}`, this.#remove);
  }
}

/** Shows `client.threads`: the threads on this device. */
export class ThreadList {
  readonly #list = byId('threads');
  readonly #actions: Actions;
  #entries = new Map<string, Entry>();
  #threads: readonly ThreadSummary[] = [];
  #current = '';
  #unsubscribe = (): void => {};

  constructor(actions: Actions) {
    this.#actions = actions;
  }

  follow(source: Source): void {
    this.#unsubscribe();
    const read = (): void => {
      const { threads, loading } = source.getSnapshot();
      if (loading) return;
      this.#threads = threads;
      this.#render();
    };
    this.#unsubscribe = source.subscribe(read);
    read();
  }

  select(id: string): void {
    this.#current = id;
    this.#render();
  }

  #render(): void {
    const known = this.#entries;
    const focused = this.#list.querySelector<HTMLElement>(':focus');
    this.#entries = new Map();
    for (const thread of this.#threads) {
      const entry = known.get(thread.id) ?? new Entry(thread.id, this.#actions);
      entry.update(thread, thread.id === this.#current);
      this.#entries.set(thread.id, entry);
    }
    setChildren(
      this.#list,
      [...this.#entries.values()].map((entry) => entry.element),
    );
    if (focused) (focused.isConnected ? focused : byId('new-thread')).focus();
  }
}
