import type { Body, TurnOptions } from './backend.js';
import {
  aBoolean,
  aFunction,
  anObject,
  anything,
  checkId,
  checkListener,
  checkOptions,
  describe,
  isObject,
} from './check.js';
import type { Engine, OnProgress, View } from './engine.js';
import { type ChatError, callListener, toChatError } from './errors.js';
import type {
  BackfillProgress,
  BackfillTurn,
  Command,
  Patch,
  UIMessage,
} from './generated/types.js';
import { type Prompt, toMessage } from './prompt.js';
import { EMPTY_SNAPSHOT, type Message, patchMessages, type Snapshot } from './snapshot.js';

/** Methods need no `this`. Their promises never reject: failures are in the snapshot. */
export interface ChatThread {
  readonly id: string;
  getSnapshot(): Snapshot;
  /** Returns what unsubscribes. Work on the thread goes on with no subscriber. */
  subscribe(listener: () => void): () => void;
  /** Resolves when generation ends, which may be before the reply is confirmed. */
  sendMessage(prompt: Prompt | string, options?: TurnOptions): Promise<void>;
  /** Takes a reply's id, its prompt's, or none for the last reply. */
  regenerate(options?: TurnOptions & { messageId?: string }): Promise<void>;
  stop(): Promise<void>;
  /** Sends an unsent prompt again, or saves an unsaved message again. */
  retry(messageId: string): Promise<void>;
  /** Removes a message for good: from the screen, the device and, if it can, the store. */
  discard(messageId: string): Promise<void>;
  refetch(): Promise<void>;
  loadOlder(): Promise<void>;
  /** Puts the replies that a second store holds after the prompts that have none. */
  backfill(turns: readonly BackfillTurn[], options?: BackfillOptions): Promise<BackfillReport>;
}

export interface BackfillOptions {
  /** Reports what would be done, and writes nothing. */
  dryRun?: boolean;
  onProgress?: OnProgress;
}

export interface BackfillReport extends BackfillProgress {
  /** Why it could not be carried out. */
  error?: ChatError | undefined;
}

export interface ThreadOptions {
  /** Extra fields for each of this thread's turns, read when the user sends. */
  body?: Body | (() => Body);
  /** Keeps nothing of the thread on the device, and saves nothing. Fixed when it is first opened. */
  temporary?: boolean;
}

export interface ThreadContext {
  engine: Engine;
  generateId(): string;
  body: ThreadOptions['body'];
}

const TURN_RULES = { body: anObject, headers: anything, metadata: anything };

function isBackfillTurn(turn: Partial<BackfillTurn> | null): boolean {
  return typeof turn?.prompt === 'string' && typeof turn.reply === 'string';
}

function readBody(source: ThreadOptions['body']): Body {
  const body: unknown = (typeof source === 'function' ? source() : source) ?? {};
  if (body instanceof Promise) {
    throw new Error('`body` is read when the user sends, so it cannot be asynchronous.');
  }
  // The entries of a FormData or a Map would vanish without a word.
  if (isObject(body) && !(Symbol.iterator in body)) return body;
  throw new Error(
    `\`body\` must be a plain object, but is ${isObject(body) ? body.constructor.name : describe(body)}.`,
  );
}

export class Thread implements ChatThread, View {
  body: ThreadOptions['body'];
  readonly #context: ThreadContext;
  readonly #listeners = new Set<{ listener: () => void }>();
  #snapshot = EMPTY_SNAPSHOT;
  /** The messages as the machine last gave them, which its next patch is against. */
  #patched: readonly Message[] = [];
  #failure: string | undefined;

  constructor(
    readonly id: string,
    readonly isTemporary: boolean,
    context: ThreadContext,
  ) {
    this.#context = context;
  }

  get hasQueuedPrompts(): boolean {
    return this.#snapshot.messages.length > this.#patched.length;
  }

  getSnapshot = (): Snapshot => {
    this.#context.engine.pull();
    return this.#snapshot;
  };

  subscribe = (listener: () => void): (() => void) => {
    checkListener(listener);
    const entry = { listener };
    if (this.#listeners.add(entry).size === 1) this.run(() => ({ attend: true }));
    return () => {
      const wasLast = this.#listeners.delete(entry) && this.#listeners.size === 0;
      if (wasLast) this.run(() => ({ attend: false }));
    };
  };

  sendMessage = (prompt: Prompt | string, options: TurnOptions = {}): Promise<void> =>
    this.run(() => {
      const message = toMessage(prompt, this.#context.generateId);
      checkOptions('sendMessage', options, TURN_RULES);
      const turn = this.#newTurn(options);
      if (!this.#context.engine.isRunning) this.#showQueued(message);
      return { send: { message, ...turn } };
    });

  regenerate = (options: TurnOptions & { messageId?: string } = {}): Promise<void> =>
    this.run(() => {
      checkOptions('regenerate', options, { ...TURN_RULES, messageId: anything });
      const { messageId: id } = options;
      const messageId = id === undefined ? id : checkId('messageId', id);
      return { regenerate: { messageId, ...this.#newTurn(options) } };
    });

  stop = (): Promise<void> => this.run(() => 'stop');
  retry = (id: string): Promise<void> => this.run(() => ({ retry: checkId('messageId', id) }));
  discard = (id: string): Promise<void> => this.run(() => ({ discard: checkId('messageId', id) }));
  refetch = (): Promise<void> => this.run(() => 'refetch');
  loadOlder = (): Promise<void> => this.run(() => 'loadOlder');

  backfill = async (
    turns: readonly BackfillTurn[],
    options: BackfillOptions = {},
  ): Promise<BackfillReport> => {
    let report: BackfillProgress | undefined;
    const makeCommand = (): Command => {
      checkOptions('backfill', options, { dryRun: aBoolean, onProgress: aFunction });
      if (!Array.isArray(turns) || !turns.every(isBackfillTurn)) {
        throw new Error('backfill takes an array of { prompt, reply }, which are both strings.');
      }
      return { backfill: { turns, dryRun: options.dryRun ?? false } };
    };
    await this.run(makeCommand, (progress) => {
      report = progress;
      if (options.onProgress) callListener(options.onProgress, progress);
    });
    const error = this.#context.engine.failure ?? this.getSnapshot().error;
    return report ?? { placed: [], pending: [], present: [], unplaced: [], error };
  };

  run(makeCommand: () => Command, onProgress?: OnProgress): Promise<void> {
    const { engine } = this.#context;
    let json: string;
    try {
      json = JSON.stringify(makeCommand());
    } catch (error) {
      const reject = engine.errors.toFailure(toChatError(error, 'invalid-argument'));
      json = JSON.stringify({ reject } satisfies Command);
    }
    return engine.command(this.id, json, onProgress);
  }

  apply(patch: Patch): void {
    const messages = patchMessages(this.#patched, patch);
    this.#patched = messages;
    if (!patch.state) {
      this.#snapshot = { ...this.#snapshot, messages };
      return;
    }
    const { error: failure, ...state } = patch.state;
    const isSame = JSON.stringify(failure) === this.#failure;
    this.#failure = JSON.stringify(failure);
    const { errors } = this.#context.engine;
    const error = isSame ? this.#snapshot.error : failure && errors.toError(failure);
    this.#snapshot = { messages, ...state, ...(error && { error }) };
  }

  /** The machine is gone for good. What is on screen stays, and says that it is not safe. */
  fail(error: ChatError): void {
    const strand = (message: Message): Message => {
      if (message.save.state === 'confirmed') return message;
      const outcome = message.outcome === 'streaming' ? 'interrupted' : message.outcome;
      const save = { ...message.save, state: 'unsaved', reason: error.message } as const;
      return { ...message, outcome, save };
    };
    const messages = this.#snapshot.messages.map(strand);
    this.#snapshot = { ...this.#snapshot, messages, status: 'error', loading: false, error };
  }

  clear(): void {
    this.#snapshot = EMPTY_SNAPSHOT;
    this.#patched = [];
    this.#context.engine.touch(this);
  }

  notify(): void {
    for (const entry of [...this.#listeners]) {
      if (this.#listeners.has(entry)) callListener(entry.listener, undefined);
    }
  }

  #showQueued(prompt: UIMessage): void {
    const save = { state: 'pending', onDevice: false } as const;
    const messages: Message[] = [
      ...this.#snapshot.messages,
      { ...prompt, outcome: 'complete', save },
    ];
    this.#snapshot = { ...this.#snapshot, messages, status: 'submitted' };
    this.#context.engine.touch(this);
  }

  #newTurn({ body, metadata, headers }: TurnOptions) {
    const { engine, generateId } = this.#context;
    const fields = [this.#context.body, this.body, body].map(readBody);
    const [turnId, replyId] = [generateId(), generateId()];
    if (headers) engine.turnHeaders.set(turnId, headers);
    return { turnId, replyId, options: { body: Object.assign({}, ...fields), metadata } };
  }
}
