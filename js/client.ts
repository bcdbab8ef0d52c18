import { type Backend, describeBackend } from './backend.js';
import {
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
import { Engine } from './engine.js';
import { ChatError, callListener } from './errors.js';
import type { NoticeKind, Settings } from './generated/types.js';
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
  settings?: Partial<Settings>;
}

export interface ChatEvent {
  type: NoticeKind;
  /** Absent only if the runtime itself has failed. */
  threadId?: string;
  messageId?: string;
  error?: ChatError;
}

export interface ChatClient {
  /** Resolves once the WebAssembly has loaded. Calls made before that are queued. */
  readonly ready: Promise<void>;
  /** Gives the same object for the same id. Options, if given, replace the earlier ones. */
  thread(id: string | number, options?: ThreadOptions): ChatThread;
  /** Removes a thread from the device and the store, and ends all work on it. */
  deleteThread(id: string | number): Promise<void>;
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
  maxWorkAgeMs: aCount,
  pageSize: aCount,
  maxEventBytes: aCount,
  maxReplyBytes: aCount,
  maxJsonDepth: aCount,
  maxParts: aCount,
  maxSegments: aCount,
  maxHeldEvents: aCount,
};

const EVENT_TYPES = ['error', 'interrupted', 'retrying', 'unsaved', 'repaired', '*'];

export function createChatClient(options: ChatClientOptions): ChatClient {
  checkOptions('createChatClient', options, OPTION_RULES, ['backend']);
  const { backend, account = '', wasm, generateId = randomUuid, settings = {} } = options;
  checkOptions('settings', settings, SETTING_RULES);

  const threads = new Map<string, Thread>();
  const listeners = new Set<{ type: string; listener: (event: ChatEvent) => void }>();
  const emit = (event: ChatEvent): void => {
    for (const entry of [...listeners]) {
      const isWanted = entry.type === event.type || entry.type === '*';
      if (isWanted && listeners.has(entry)) callListener(entry.listener, event);
    }
  };
  const engine = new Engine({
    backend,
    config: { ...describeBackend(backend), settings },
    account: String(account),
    wasm,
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
  });

  function addThread(id: string): Thread {
    const newId = (): string => checkId('The result of generateId', generateId());
    const thread = new Thread(id, { engine, generateId: newId, body: backend.body });
    threads.set(id, thread);
    return thread;
  }

  function openThread(givenId: unknown): Thread {
    const id = checkId('A thread id', givenId);
    const known = threads.get(id);
    const thread = known ?? addThread(id);
    if (!known) engine.open(id, thread);
    return thread;
  }

  if (typeof document !== 'undefined') engine.start();
  return {
    get ready() {
      return engine.start();
    },
    thread(id, threadOptions) {
      checkOptions('thread', threadOptions ?? {}, { body: either(anObject, aFunction) });
      const thread = openThread(id);
      thread.options = threadOptions ?? thread.options;
      return thread;
    },
    deleteThread: (id) => openThread(id).run(() => 'deleteThread'),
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
