export interface Line {
  id: string;
  role: 'user' | 'assistant';
  text: string;
}

export type Dialect = 'ai-sdk' | 'ag-ui' | 'openai-chat' | 'openai-responses' | 'anthropic';

export interface Settings {
  journalIntervalMs?: number;
  absentSpanMs?: number;
  backoffMinMs?: number;
}

export interface Setup {
  account?: string;
  /** In place of the client's own. Only the floor and replykeep read them all. */
  dialect?: Dialect;
  /** Whether to use the lab's server, over loopback, in place of the page's own. */
  isRemote?: boolean;
  savedBy?: 'server' | 'both';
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
  send(text: string, file?: File): Promise<void>;
  /** Resolves once the whole thread is on the device, if the client stores it. */
  stored?(): Promise<void>;
  count(): number;
  /** Does all that the client offers for letting go of a thread without deleting it. */
  release(): void;
}

/** What the benchmark needs of each client that it measures. */
export interface Client {
  dialect: Dialect;
  /** Resolves once the client has loaded all its code. */
  start?(fetch: Opening['fetch'], setup: Setup): Promise<void>;
  /** Resolves once the history is loaded. */
  open(opening: Opening): Promise<Chat>;
  /**
   * Opens a thread from the device, and resolves once a snapshot has `length` messages or more.
   * Gives what reads their texts.
   */
  reopen?(id: string, length: number): Promise<() => string[]>;
}

export const API = '/api/chat';
export const PROMPT = 'Go on.';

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
