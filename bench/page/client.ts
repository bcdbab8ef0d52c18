export interface Line {
  id: string;
  role: 'user' | 'assistant';
  text: string;
}

export type Dialect = 'ai-sdk' | 'ag-ui' | 'openai-chat' | 'openai-responses' | 'anthropic';

export interface Settings {
  journalIntervalMs?: number;
}

export interface Setup {
  /** In place of the client's own. Only the floor and replykeep read them all. */
  dialect?: Dialect;
  settings?: Settings;
}

export interface Opening {
  id: string;
  history: Line[];
  dialect: Dialect;
  fetch: typeof fetch;
  /** Called by the one subscriber, with the last message's text in each snapshot. */
  show(text: string): void;
}

export interface Chat {
  /** Resolves once the client has no more to do for the turn, its storage included. */
  send(text: string): Promise<void>;
  count(): number;
  /** Does all that the client offers for letting go of a thread without deleting it. */
  release(): void;
}

/** What the benchmark needs of each client that it measures. */
export interface Client {
  dialect: Dialect;
  /** Resolves once the client has loaded all its code. */
  start?(fetch: Opening['fetch'], setup: Setup): Promise<void>;
  /** Resolves once the history is loaded, and stored if the client stores it. */
  open(opening: Opening): Promise<Chat>;
  /** Opens a thread from the device, and resolves once a snapshot has `length` messages or more. */
  reopen?(id: string, length: number): Promise<void>;
}

export const API = '/api/chat';

export function toRow({ id, role, text }: Line) {
  return { id, role, parts: [{ type: 'text' as const, text }] };
}

interface Store {
  subscribe(listener: () => void): () => void;
}

export function until(store: Store, holds: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    const check = (): void => {
      if (!holds()) return;
      unsubscribe();
      resolve();
    };
    const unsubscribe = store.subscribe(check);
    check();
  });
}
