import type { ChatClient, ThreadSummary } from 'replykeep';
import { addressOf } from '../address.ts';
import { button, byId, el, labelled, setChildren, setText } from '../dom.ts';
import { ThreadMark } from './thread-mark.ts';

interface Actions {
  enter(id: string): void;
  rename(id: string, title: string): void;
  remove(id: string): void;
}

/** One thread. Its elements last as long as it does, so the focus stays where it was put. */
class Entry {
  readonly element = el('li');
  readonly mark = new ThreadMark();
  readonly #link: HTMLAnchorElement;
  readonly #rename: HTMLButtonElement;
  readonly #remove: HTMLButtonElement;
  #title = '';

  constructor(id: string, actions: Actions) {
    const rename = (): void => {
      const title = prompt('Title', this.#title);
      if (title !== null) actions.rename(id, title.trim());
    };
    const remove = () => confirm(`Delete “${this.#title}”?`) && actions.remove(id);
    this.#link = el('a', { href: addressOf(id) });
    // A link to the address that the page has fires no `hashchange`.
    this.#link.onclick = () => {
      if (this.#link.ariaCurrent) actions.enter(id);
    };
    this.#rename = button('', rename, '✎');
    this.#remove = button('', remove, '×');
    this.element.append(this.#link, this.mark.element, this.#rename, this.#remove);
  }

  update({ title }: ThreadSummary, isCurrent: boolean): void {
    this.#title = title || 'Untitled';
    setText(this.#link, this.#title);
    this.#link.ariaCurrent = isCurrent ? 'page' : null;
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

  follow(client: ChatClient): void {
    this.#unsubscribe();
    const read = (): void => {
      const { threads, loading } = client.threads.getSnapshot();
      if (loading) return;
      this.#threads = threads;
      this.#render();
      for (const thread of threads) {
        this.#entries.get(thread.id)?.mark.update(thread, () => client.thread(thread.id));
      }
    };
    this.#unsubscribe = client.threads.subscribe(read);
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
    for (const [id, entry] of known) if (!this.#entries.has(id)) entry.mark.end();
    setChildren(
      this.#list,
      [...this.#entries.values()].map((entry) => entry.element),
    );
    if (focused) (focused.isConnected ? focused : byId('new-thread')).focus();
  }
}
