import type { ChatClient, ChatThread, Message } from 'replykeep';
import { type Line, toRow, until } from './client.ts';
import { storageIdle } from './storage.ts';

/** Enough to keep IndexedDB busy. */
const THREADS_AT_ONCE = 25;

export const textOf = (message?: Message): string => String(message?.parts.at(-1)?.text ?? '');

export const isSettled = (message?: Message): boolean =>
  message?.save.state === 'confirmed' && message.save.onDevice;

/** A page of replykeep that only watches, for the cases in which no peer has the feature. */
export class Viewer {
  readonly #chats: ChatClient;
  #chat: ChatThread | undefined;

  constructor(chats: ChatClient) {
    this.#chats = chats;
  }

  get chat(): ChatThread {
    if (!this.#chat) throw new Error('No thread is shown.');
    return this.#chat;
  }

  get messages(): readonly Message[] {
    return this.chat.getSnapshot().messages;
  }

  get texts(): string[] {
    return this.messages.map(textOf);
  }

  /** Opens a thread with no messages given, and takes each of its snapshots as a component would. */
  async show(id: string, count: number): Promise<void> {
    this.#chat = this.#chats.thread(id);
    this.#chat.subscribe(this.#chat.getSnapshot);
    await this.settled(count);
  }

  until(holds: () => boolean): Promise<void> {
    return until(this.chat, holds);
  }

  /** Resolves once so many are shown and stored. It looks at two, so that waiting costs little. */
  async settled(count: number): Promise<void> {
    await this.until(() => {
      const { messages, loading } = this.chat.getSnapshot();
      const ends = [messages[0], messages.at(-1)];
      return !loading && messages.length >= count && (count === 0 || ends.every(isSettled));
    });
    await storageIdle();
  }

  /** Resolves once the list says that no thread has work under way. */
  async rested(): Promise<void> {
    const { threads } = this.#chats;
    await this.list();
    await until(threads, () => !threads.getSnapshot().threads.some((it) => it.unsettled));
  }

  /** Shows the list of threads, as a sidebar would, and gives its length. */
  async list(): Promise<number> {
    const { threads } = this.#chats;
    threads.subscribe(threads.getSnapshot);
    await until(threads, () => !threads.getSnapshot().loading);
    return threads.getSnapshot().threads.length;
  }

  /** Leaves these threads on the device, each with the history that the server has. */
  async store(ids: string[], history: Line[]): Promise<void> {
    const storeOne = async (id: string): Promise<void> => {
      const chat = this.#chats.thread(id, { messages: history.map(toRow) });
      await until(chat, () => {
        const { messages, loading } = chat.getSnapshot();
        return !loading && messages.length === history.length && messages.every(isSettled);
      });
      this.#chats.release(id);
    };
    for (let n = 0; n < ids.length; n += THREADS_AT_ONCE) {
      await Promise.all(ids.slice(n, n + THREADS_AT_ONCE).map(storeOne));
    }
    await storageIdle();
  }
}

declare global {
  var viewer: Viewer;
}
