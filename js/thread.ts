import { hasUnreadFiles, readFiles } from './attachments.js';
import type { Body, Row, TurnOptions } from './backend.js';
import { Callbacks, type ChatCallbacks } from './callbacks.js';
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
import type { Engine, OnProgress, Receiver, View } from './engine.js';
import { type ChatError, callListener, toChatError } from './errors.js';
import type {
  BackfillProgress,
  BackfillTurn,
  Command,
  Patch,
  UIMessage,
} from './generated/types.js';
import { type Prompt, toMessage } from './prompt.js';
import {
  EMPTY_SNAPSHOT,
  type Message,
  patchMessages,
  provisional,
  type Snapshot,
} from './snapshot.js';
import { type ToolApproval, type ToolOutput, toApproval, toOutput } from './tools.js';

/** Methods need no `this`. Their promises never reject: failures are in the snapshot. */
export interface ChatThread {
  readonly id: string;
  getSnapshot(): Snapshot;
  /** Returns what unsubscribes. Work on the thread goes on with no subscriber. */
  subscribe(listener: () => void): () => void;
  /**
   * Resolves when generation ends, which may be before the reply is confirmed.
   * With no prompt, it sends the answers to the last reply's tool calls.
   */
  sendMessage(prompt?: Prompt | string, options?: TurnOptions): Promise<void>;
  /** Resolves once the result is on the device. */
  addToolOutput(output: ToolOutput): Promise<void>;
  addToolApprovalResponse(response: ToolApproval): Promise<void>;
  /** Shows another version of a message, counted from 0, with all that followed that version. */
  switchVersion(messageId: string, index: number): Promise<void>;
  /** The title is kept on this device. An empty one removes it. */
  setTitle(title: string): Promise<void>;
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

export interface ThreadOptions extends ChatCallbacks {
  /** Rows that the host has already read, to show at once. Taken only the first time. */
  messages?: readonly Row[];
  /** Extra fields for each of this thread's turns, read when the user sends. */
  body?: Body | (() => Body);
  /** Keeps nothing of the thread on the device, and saves nothing. Fixed when it is first opened. */
  temporary?: boolean;
}

export interface ThreadContext {
  engine: Engine;
  generateId(): string;
  body: ThreadOptions['body'];
  callbacks: ChatCallbacks;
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
  readonly callbacks: Callbacks;
  readonly #context: ThreadContext;
  readonly #listeners = new Set<{ listener: () => void }>();
  #snapshot = EMPTY_SNAPSHOT;
  /** The messages as the machine last gave them, which its next patch is against. */
  #patched: readonly Message[] = [];
  #failure: string | undefined;
  #lastHeaders: HeadersInit | undefined;
  /** Commands keep their order while a prompt's files are being read. */
  #reading: Promise<unknown> | undefined;

  constructor(
    readonly id: string,
    readonly isTemporary: boolean,
    context: ThreadContext,
  ) {
    this.#context = context;
    this.callbacks = new Callbacks(this, context.callbacks);
  }

  get isReadingFiles(): boolean {
    return this.#reading !== undefined;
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

  sendMessage = (prompt?: Prompt | string, options?: TurnOptions): Promise<void> =>
    this.run(() => {
      checkOptions('sendMessage', options ?? {}, TURN_RULES);
      if (prompt === undefined) {
        const turn = options ? this.#newTurn(options) : { turnId: this.nextTurnId() };
        return { continue: turn };
      }
      const message = toMessage(prompt, this.#context.generateId);
      const { messageId } = prompt as Exclude<Prompt, string>;
      const edits = messageId === undefined ? messageId : checkId('messageId', messageId);
      const turn = { edits, ...this.#newTurn(options ?? {}) };
      if (hasUnreadFiles(message)) {
        return readFiles(message).then((read) => ({ send: { message: read, ...turn } }));
      }
      if (!this.#context.engine.isRunning && !edits) this.#showEarly([message], 'submitted');
      return { send: { message, ...turn } };
    });

  addToolOutput = (output: ToolOutput): Promise<void> => this.run(() => toOutput(output));
  addToolApprovalResponse = (response: ToolApproval): Promise<void> =>
    this.run(() => toApproval(response));

  switchVersion = (id: string, index: number): Promise<void> =>
    this.run(() => ({ switchVersion: { messageId: checkId('messageId', id), index } }));

  setTitle = (title: string): Promise<void> => this.run(() => ({ setTitle: title }));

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
    const onProgress: OnProgress = (progress) => {
      report = progress;
      if (options.onProgress) callListener(options.onProgress, progress);
    };
    await this.run(makeCommand, { onProgress });
    const error = this.#context.engine.failure ?? this.getSnapshot().error;
    return report ?? { placed: [], pending: [], present: [], unplaced: [], error };
  };

  run(makeCommand: () => Command | Promise<Command>, receiver?: Receiver): Promise<void> {
    const { engine } = this.#context;
    const reject = (error: unknown): string => {
      const failure = engine.errors.toFailure(toChatError(error, 'invalid-argument'));
      return JSON.stringify({ reject: failure } satisfies Command);
    };
    let json: string | Promise<string>;
    try {
      const command = makeCommand();
      const isLate = command instanceof Promise;
      json = isLate
        ? command.then((it) => JSON.stringify(it)).catch(reject)
        : JSON.stringify(command);
    } catch (error) {
      json = reject(error);
    }
    if (typeof json === 'string' && !this.#reading) return engine.command(this.id, json, receiver);
    const ready = Promise.all([json, this.#reading]);
    this.#reading = ready;
    return ready.then(([text]) => {
      if (this.#reading === ready) this.#reading = undefined;
      return engine.command(this.id, text, receiver);
    });
  }

  /** A command that does not start the engine, so that rendering on a server stays inert. */
  tell(command: Command): void {
    this.#context.engine.tell(this.id, JSON.stringify(command));
  }

  seed(rows: readonly Row[]): void {
    this.tell({ seed: rows });
    if (this.#context.engine.isRunning) return;
    const shown = rows.filter((row) => Array.isArray(row?.parts));
    this.#showEarly(
      shown.map((row) => ({ ...row, id: String(row.id) }) as UIMessage),
      'ready',
    );
  }

  /** For a turn that goes on with a reply, and so has the headers of the turn that began it. */
  nextTurnId(): string {
    const turnId = this.#context.generateId();
    if (this.#lastHeaders) this.#context.engine.turnHeaders.set(turnId, this.#lastHeaders);
    return turnId;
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

  #showEarly(early: UIMessage[], status: Snapshot['status']): void {
    const messages = [...this.#snapshot.messages, ...early.map(provisional)];
    this.#snapshot = { ...this.#snapshot, messages, status };
    this.#context.engine.touch(this);
  }

  #newTurn({ body, metadata, headers }: TurnOptions) {
    const fields = [this.#context.body, this.body, body].map(readBody);
    this.#lastHeaders = headers;
    const [turnId, replyId] = [this.nextTurnId(), this.#context.generateId()];
    return { turnId, replyId, options: { body: Object.assign({}, ...fields), metadata } };
  }
}
