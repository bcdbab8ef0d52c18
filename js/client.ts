import { type Backend, describeBackend, type Row } from './backend.js';
import { CALLBACK_RULES, type ChatCallbacks } from './callbacks.js';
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
import type { NoticeKind, Settings, ThreadExport, UnsavedMessage } from './generated/types.js';
import { isLoggingOut, type LogoutReport, logOut, logoutsEnded } from './logout.js';
import { randomUuid } from './prompt.js';
import { type ChatThread, Thread, type ThreadOptions } from './thread.js';
import { Catalog, type ThreadList } from './thread-list.js';

/** Its callbacks serve every thread that has none of its own by that name. */
export interface ChatClientOptions extends ChatCallbacks {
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
  /** Gives the same object for the same id. A `body` or callback replaces the earlier one. */
  thread(id: string | number, options?: ThreadOptions): ChatThread;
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
  ...CALLBACK_RULES,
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
  messages: rule('an array of messages', Array.isArray),
  ...CALLBACK_RULES,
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
  const seeded = new WeakSet<Thread>();
  const catalog = new Catalog(() => engine.start());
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
    viewOf: (id) => threadOf(id),
    onNotice: ({ type, threadId, messageId, error: failure }) => {
      const error = failure && engine.errors.toError(failure);
      emit({ type, threadId, ...(messageId !== null && { messageId }), ...(error && { error }) });
      if (type === 'error' && error) threadOf(threadId).callbacks.fail(error);
    },
    onCallback: (threadId, callback) => {
      if (isPurged) return;
      if (callback === 'allListed') catalog.finish();
      else if ('listed' in callback) catalog.set(threadId, callback.listed);
      else threadOf(threadId).callbacks.run(callback);
    },
    onFailure: (error) => {
      for (const thread of threads.values()) engine.touch(thread);
      catalog.finish();
      emit({ type: 'error', error });
    },
    onLogout: () => {
      isPurged = true;
      for (const thread of threads.values()) thread.clear();
      catalog.clear();
      // A listener may well leave the page, which must not cut the purge short.
      logoutsEnded().then(() => emit({ type: 'logout' }));
    },
  };
  const engine = new Engine(engineOptions);

  function addThread(id: string, isTemporary = false): Thread {
    const newId = (): string => checkId('The result of generateId', generateId());
    const thread = new Thread(id, isTemporary, {
      engine,
      generateId: newId,
      body: backend.body,
      callbacks: options,
    });
    threads.set(id, thread);
    return thread;
  }

  /** The machine may be at work on a thread that the host has not opened. */
  function threadOf(id: string): Thread {
    const thread = threads.get(id) ?? addThread(id);
    thread.callbacks.announce();
    return thread;
  }

  function openThread(givenId: unknown, isTemporary = false): Thread {
    const id = checkId('A thread id', givenId);
    const known = threads.get(id);
    if (isTemporary) checkTemporary(known, backend);
    const thread = known ?? addThread(id, isTemporary);
    if (!known) engine.open(id, thread, isTemporary);
    return threadOf(id);
  }

  if (typeof document !== 'undefined') engine.start();
  return {
    get ready() {
      return engine.start();
    },
    thread(id, threadOptions) {
      checkOptions('thread', threadOptions ?? {}, THREAD_RULES);
      const thread = openThread(id, threadOptions?.temporary);
      if (threadOptions?.messages && !seeded.has(thread)) thread.seed(threadOptions.messages);
      if (threadOptions?.messages) seeded.add(thread);
      thread.callbacks.replace(threadOptions ?? {});
      thread.body = threadOptions?.body ?? thread.body;
      return thread;
    },
    threads: catalog,
    async exportThread(id) {
      let exported: ThreadExport | undefined;
      await openThread(id).run(() => 'export', {
        onExport: (thread) => {
          exported = thread;
        },
      });
      if (!exported) throw engine.failure;
      return exported;
    },
    importThread: (id, data) => openThread(id).run(() => ({ import: data })),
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
      !isLoggingOut() &&
      ![...threads.values()].some((thread) => thread.isReadingFiles) &&
      (engine.isSafeToLeave() ?? [...threads.values()].every(isKept)),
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
