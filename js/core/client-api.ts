// What a host sees of a client, and the rules for its options.

import type { Settings, ThreadExport, UIMessage, UnsavedMessage } from '../generated/types.js';
import type { Backend, Row } from './backend.js';
import { CALLBACK_RULES, type ChatCallbacks } from './callbacks.js';
import {
  aBoolean,
  aCount,
  aFunction,
  anId,
  anObject,
  anything,
  aUrl,
  describe,
  either,
  type Rule,
  rule,
} from './check.js';
import { ChatError } from './errors.js';
import type { ChatEventMap } from './events.js';
import type { LogoutReport } from './logout.js';
import type { ChatThread, ThreadOptions } from './thread-api.js';
import type { ThreadList } from './thread-list.js';
import type { AnyMessage } from './typed-message.js';

/** Its callbacks serve every thread that has none of its own by that name. */
export interface ChatClientOptions<M extends AnyMessage = UIMessage> extends ChatCallbacks<M> {
  backend: Backend;
  /**
   * The id of the logged-in user, which scopes everything that is stored on the device.
   * `false` says that the app has no logins.
   */
  account: string | number | false;
  /** Where the host serves `replykeep/replykeep.wasm`, if its bundler does not find it. */
  wasm?: string | URL;
  /** Makes the ids of messages and turns. UUID v4 by default. */
  generateId?: () => string;
  /** Called when credentials are refused. Requests wait for it, and go on unless it fails. */
  renewAuth?: () => unknown;
  settings?: Partial<Settings>;
}

export interface ChatClient<M extends AnyMessage = UIMessage> {
  /** Resolves once the WebAssembly has loaded. Calls made before that are queued. */
  readonly ready: Promise<void>;
  /** Gives the same object for the same id. A `body` or callback replaces the earlier one. */
  thread(id: string | number, options?: ThreadOptions<M>): ChatThread<M>;
  /** Frees a thread's memory, once its work is done and nobody is subscribed. It stays stored. */
  release(id: string | number): void;
  /** The threads on this device. */
  readonly threads: ThreadList;
  /** Reads the whole thread, and gives it as JSON with every version of every message. */
  exportThread(id: string | number): Promise<ThreadExport>;
  /** Adds an export's messages, or a list of them, to a thread. They are saved like any others. */
  importThread(id: string | number, data: ThreadExport | readonly Row[]): Promise<void>;
  /** Removes a thread from the device and the store, and ends all work on it. */
  deleteThread(id: string | number): Promise<void>;
  /** The same with no request, for a thread that the host deletes by its own means. */
  forget(id: string | number): Promise<void>;
  /** The same for every thread on the device. It rejects if the device fails. */
  forgetAll(): Promise<void>;
  /** Takes from the device what the store is known to have, of one thread or of all. It deletes nothing. */
  dropCopies(...id: [] | [id: string | number]): Promise<void>;
  /** All that only this device has, and that a logout would erase, from every thread. */
  listUnsaved(): Promise<UnsavedMessage[]>;
  /** Ends the account's clients in every tab, and removes all of its data from the device. */
  logout(): Promise<LogoutReport>;
  /** Whether closing the page now would lose nothing. */
  isSafeToLeave(): boolean;
  /** Asks the browser never to evict the site's data, and says whether it has agreed. */
  persist(): Promise<boolean>;
  /** Returns what unsubscribes. */
  on<Type extends keyof ChatEventMap>(
    type: Type,
    listener: (event: ChatEventMap[Type]) => void,
  ): () => void;
  /** Ends all requests and timers. Unfinished work stays on the device for the next client. */
  dispose(): void;
}

export const OPTION_RULES: Record<keyof ChatClientOptions, Rule> = {
  backend: anObject,
  account: anything, // `accountKey` checks it, and says more than a rule can.
  wasm: either(anId, aUrl),
  generateId: aFunction,
  renewAuth: aFunction,
  settings: anObject,
  ...CALLBACK_RULES,
};

/** What the device files an account's records under. No id is empty, so `false` meets no user. */
export function accountKey(account: unknown): string {
  if (account === false) return '';
  if (Number.isSafeInteger(account) || !anId(account)) return String(account);
  throw new ChatError(
    'invalid-option',
    "createChatClient: 'account' must be the id of the logged-in user (a string or a whole " +
      `number), or false if the app has no logins, but is ${describe(account)}. It keeps one ` +
      "user's chats from the next user of this browser, so create the client once the id is known.",
  );
}

export const SETTING_RULES: Record<keyof Settings, Rule> = {
  backoffMinMs: aCount,
  backoffMaxMs: aCount,
  maxAttempts: aCount,
  absentReads: aCount,
  absentSpanMs: aCount,
  staleReadMs: aCount,
  longestTurnMs: aCount,
  requestTimeoutMs: aCount,
  silenceMs: aCount,
  journalIntervalMs: aCount,
  journalTimeoutMs: aCount,
  takeoverMs: aCount,
  deviceBudgetBytes: aCount,
  maxCopyAgeMs: rule(
    'a whole number from 1',
    (age) => Number.isSafeInteger(age) && Number(age) > 0,
  ),
  maxWorkAgeMs: aCount,
  pageSize: aCount,
  maxEventBytes: aCount,
  maxReplyBytes: aCount,
  maxHistoryPages: aCount,
  maxHistoryBytes: aCount,
  maxJsonDepth: aCount,
  maxParts: aCount,
  maxSegments: aCount,
  maxHeldEvents: aCount,
};

export const THREAD_RULES: Record<keyof ThreadOptions, Rule> = {
  body: either(anObject, aFunction),
  temporary: aBoolean,
  messages: rule('an array of messages', Array.isArray),
  ...CALLBACK_RULES,
};
