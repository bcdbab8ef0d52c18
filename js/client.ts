import { type Backend, describeBackend } from './backend.js';
import {
  aBoolean,
  aCount,
  aFunction,
  anId,
  anObject,
  aUrl,
  checkId,
  checkListener,
  checkOptions,
  either,
  type Rule,
  rule,
} from './check.js';
import { Engine, type EngineOptions } from './engine.js';
import { ChatError, callListener } from './errors.js';
import type { NoticeKind, Settings, UnsavedMessage } from './generated/types.js';
import { isLoggingOut, type LogoutReport, logOut, logoutsEnded } from './logout.js';
import { randomUuid } from './prompt.js';
import { type ChatThread, Thread, type ThreadOptions } from './thread.js';

export interface ChatClientOptions {
  backend: Backend;
  /** Scopes everything that is stored on the device. */
  account?: string | number;
  /** Where the host serves `replykeep/replykeep.wasm`, if its bundler does not find it. */
  wasm?: string | URL;
  /** Makes the ids of messages and turns. UUID v4 by default. */
  generateId?: () => string;
  /** Called when credentials are refused. Requests wait for it, and go on unless it fails. */
  renewAuth?: () => unknown;
  settings?: Partial<Settings>;
}

export interface ChatEvent {
  type: NoticeKind | 'logout';
  /** Absent on a logout, and if the runtime itself has failed. */
  threadId?: string;
  messageId?: string;
  error?: ChatError;
}

export interface ChatClient {
  /** Resolves once the WebAssembly has loaded. Calls made before that are queued. */
  readonly ready: Promise<void>;
  /** Gives the same object for the same id. A `body`, if given, replaces the earlier one. */
  thread(id: string | number, options?: ThreadOptions): ChatThread;
  /** Removes a thread from the device and the store, and ends all work on it. */
  deleteThread(id: string | number): Promise<void>;
  /** The same with no request, for a thread that the host deletes by its own means. */
  forget(id: string | number): Promise<void>;
  /** The account's messages that are not confirmed, in every thread on the device. */
  listUnsaved(): Promise<UnsavedMessage[]>;
  /** Ends the account's clients in every tab, and removes all of its data from the device. */
  logout(): Promise<LogoutReport>;
  /** Whether closing the page now would lose nothing. */
  isSafeToLeave(): boolean;
  /** Asks the browser never to evict the site's data, and says whether it has agreed. */
  persist(): Promise<boolean>;
  /** Returns what unsubscribes. */
  on(type: ChatEvent['type'] | '*', listener: (event: ChatEvent) => void): () => void;
  /** Ends all requests and timers. Unfinished work stays on the device for the next client. */
  dispose(): void;
}

const OPTION_RULES: Record<keyof ChatClientOptions, Rule> = {
  backend: anObject,
  account: either(anId, rule('a whole number', Number.isSafeInteger)),
  wasm: either(anId, aUrl),
  generateId: aFunction,
  renewAuth: aFunction,
  settings: anObject,
};

const SETTING_RULES: Record<keyof Settings, Rule> = {
  backoffMinMs: aCount,
  backoffMaxMs: aCount,
  maxAttempts: aCount,
  absentReads: aCount,
  absentSpanMs: aCount,
  longestTurnMs: aCount,
  requestTimeoutMs: aCount,
  silenceMs: aCount,
  journalIntervalMs: aCount,
  journalTimeoutMs: aCount,
  takeoverMs: aCount,
  deviceBudgetBytes: aCount,
  maxWorkAgeMs: aCount,
  pageSize: aCount,
  maxEventBytes: aCount,
  maxReplyBytes: aCount,
  maxJsonDepth: aCount,
  maxParts: aCount,
  maxSegments: aCount,
  maxHeldEvents: aCount,
};

const THREAD_RULES: Record<keyof ThreadOptions, Rule> = {
  body: either(anObject, aFunction),
  temporary: aBoolean,
};

const EVENT_TYPES = ['error', 'interrupted', 'retrying', 'unsaved', 'repaired', 'logout', '*'];

const isKept = (thread: Thread): boolean =>
  thread.isTemporary ||
  thread.getSnapshot().messages.every(({ save }) => save.onDevice || save.state === 'confirmed');

export function createChatClient(options: ChatClientOptions): ChatClient {
  checkOptions('createChatClient', options, OPTION_RULES, ['backend']);
  const { backend, account = '', wasm, renewAuth } = options;
  const { generateId = randomUuid, settings = {} } = options;
  checkOptions('settings', settings, SETTING_RULES);

  const threads = new Map<string, Thread>();
  const listeners = new Set<{ type: string; listener: (event: ChatEvent) => void }>();
  const emit = (event: ChatEvent): void => {
    for (const entry of [...listeners]) {
      const isWanted = entry.type === event.type || entry.type === '*';
      if (isWanted && listeners.has(entry)) callListener(entry.listener, event);
    }
  };
  let isPurged = false;
  const engineOptions: EngineOptions = {
    backend,
    config: { ...describeBackend(backend, renewAuth !== undefined), settings },
    account: String(account),
    wasm,
    after: logoutsEnded(),
    renewAuth,
    viewOf: (id) => threads.get(id) ?? addThread(id),
    onNotice: ({ type, threadId, messageId, error }) =>
      emit({
        type,
        threadId,
        ...(messageId !== null && { messageId }),
        ...(error && { error: engine.errors.toError(error) }),
      }),
    onFailure: (error) => {
      for (const thread of threads.values()) engine.touch(thread);
      emit({ type: 'error', error });
    },
    onLogout: () => {
      isPurged = true;
      for (const thread of threads.values()) thread.clear();
      // A listener may well leave the page, which must not cut the purge short.
      logoutsEnded().then(() => emit({ type: 'logout' }));
    },
  };
  const engine = new Engine(engineOptions);

  function addThread(id: string, isTemporary = false): Thread {
    const newId = (): string => checkId('The result of generateId', generateId());
    const thread = new Thread(id, isTemporary, { engine, generateId: newId, body: backend.body });
    threads.set(id, thread);
    return thread;
  }

  function openThread(givenId: unknown, isTemporary = false): Thread {
    const id = checkId('A thread id', givenId);
    const known = threads.get(id);
    if (isTemporary) checkTemporary(known, backend);
    const thread = known ?? addThread(id, isTemporary);
    if (!known) engine.open(id, thread, isTemporary);
    return thread;
  }

  if (typeof document !== 'undefined') engine.start();
  return {
    get ready() {
      return engine.start();
    },
    thread(id, threadOptions) {
      checkOptions('thread', threadOptions ?? {}, THREAD_RULES);
      const thread = openThread(id, threadOptions?.temporary);
      thread.body = threadOptions?.body ?? thread.body;
      return thread;
    },
    deleteThread: (id) => openThread(id).run(() => 'deleteThread'),
    forget: (id) => openThread(id).run(() => 'forget'),
    async listUnsaved() {
      const report = await engine.takeStock(false);
      if (!report) throw engine.failure;
      return report.unsaved;
    },
    async logout() {
      if (isPurged && !isLoggingOut()) return { unsaved: [] };
      const report = await logOut(engine, engineOptions);
      isPurged = !report.error;
      return report;
    },
    isSafeToLeave: () =>
      !isLoggingOut() && (engine.isSafeToLeave() ?? [...threads.values()].every(isKept)),
    persist: async () => globalThis.navigator?.storage?.persist?.().catch(() => false) ?? false,
    on(type, listener) {
      if (!EVENT_TYPES.includes(type)) {
        const problem = `There is no event '${type}'. The events are ${EVENT_TYPES.join(', ')}.`;
        throw new ChatError('invalid-argument', problem);
      }
      checkListener(listener);
      const entry = { type, listener };
      listeners.add(entry);
      return () => void listeners.delete(entry);
    },
    dispose() {
      engine.dispose();
      // These prompts never reached the machine, so no later client will find them.
      for (const thread of threads.values()) if (thread.hasQueuedPrompts) engine.touch(thread);
    },
  };
}

/** Quietly keeping a thread that the host believes to be temporary would be the worse failure. */
function checkTemporary(known: Thread | undefined, backend: Backend): void {
  const refuse = (problem: string): never => {
    throw new ChatError('invalid-option', `thread: it cannot be temporary, as ${problem}.`);
  };
  if (known && !known.isTemporary) refuse(`'${known.id}' is already open as a kept thread`);
  if (backend.facts?.turnNeedsSavedPrompt) refuse('this server answers only saved prompts');
}
