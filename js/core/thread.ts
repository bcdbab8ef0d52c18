import type { BackfillProgress, BackfillTurn, Command, Patch, Save } from '../generated/types.js';
import type { AgentState } from './agent-state.js';
import { hasUnreadFiles, readFiles } from './attachments.js';
import type { Body, Row, TurnOptions } from './backend.js';
import { Callbacks, type ChatCallbacks } from './callbacks.js';
import {
  aBoolean,
  aFunction,
  anObject,
  anything,
  checkId,
  checkOptions,
  describe,
  isObject,
} from './check.js';
import type { Engine, OnProgress, Receiver, View } from './engine.js';
import { type ChatError, callListener, toChatError } from './errors.js';
import { toRows } from './history/rows.js';
import { bigIntsAsText } from './host.js';
import { Listeners } from './listeners.js';
import { type Prompt, toMessage } from './prompt.js';
import { LongSeed, ROWS_PER_PART } from './seed.js';
import {
  appended,
  EMPTY_SNAPSHOT,
  type Message,
  patchMessages,
  provisional,
  type Snapshot,
  seeded,
  toMissing,
} from './snapshot.js';
import type { BackfillOptions, BackfillReport, ChatThread, ThreadOptions } from './thread-api.js';
import { type Answer, type ToolApproval, type ToolOutput, toApproval, toOutput } from './tools.js';

export interface ThreadContext {
  engine: Engine;
  generateId(): string;
  body: ThreadOptions['body'];
  callbacks: ChatCallbacks;
  onUsed(): void;
  onReleased(): void;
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
  readonly agent: AgentState = new Map();
  readonly longSeed = new LongSeed(this);
  readonly #context: ThreadContext;
  readonly #listeners = new Listeners();
  #snapshot = EMPTY_SNAPSHOT;
  /** The messages as the machine last gave them, which its next patch is against. */
  #patched: readonly Message[] = [];
  #failure: string | undefined;
  #isSeeded = false;
  #isReleased = false;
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

  /** Whether the host has given it something that the machine does not have yet. */
  get hasUnsentInput(): boolean {
    return this.#reading !== undefined || this.longSeed.isUnderWay;
  }

  get hasQueuedPrompts(): boolean {
    return this.#snapshot.messages.length > this.#patched.length;
  }

  getSnapshot = (): Snapshot => {
    this.#context.engine.pull();
    return this.#snapshot;
  };

  subscribe = (listener: () => void): (() => void) => {
    const remove = this.#listeners.add(listener);
    if (this.#listeners.size === 1) this.#submit(() => ({ attend: true }));
    return () => {
      if (remove() && this.#listeners.size === 0) this.#submit(() => ({ attend: false }));
    };
  };

  sendMessage = (prompt?: Prompt | string | null, options?: TurnOptions): Promise<void> =>
    this.run(() => {
      checkOptions('sendMessage', options ?? {}, TURN_RULES);
      if (prompt === undefined || prompt === null) {
        return { continue: { ...this.nextTurn(), options: this.#optionsForReply(options) } };
      }
      const given = toMessage(prompt, this.#context.generateId);
      const { messageId } = prompt as Exclude<Prompt, string>;
      const edits = messageId === undefined ? messageId : checkId('messageId', messageId);
      const turn = { edits, ...this.#newTurn(options ?? {}) };
      const send = (message: typeof given): Command => {
        const isEarly = !this.#context.engine.isRunning && !edits;
        if (isEarly) this.#showEarly([provisional(message)], 'submitted');
        return { send: { message, ...turn } };
      };
      return hasUnreadFiles(given) ? readFiles(given).then(send) : send(given);
    });

  addToolOutput = (output: ToolOutput): Promise<void> =>
    this.run(() => this.#answer(toOutput(output), output.options));
  addToolApprovalResponse = (response: ToolApproval): Promise<void> =>
    this.run(() => this.#answer(toApproval(response), response.options));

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
  retry = (id: string): Promise<boolean> => this.#try(() => ({ retry: checkId('messageId', id) }));
  discard = (id: string): Promise<boolean> =>
    this.#try(() => ({ discard: checkId('messageId', id) }));
  accept = (id: string): Promise<boolean> =>
    this.#try(() => ({ accept: checkId('messageId', id) }));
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

  async run(makeCommand: () => Command | Promise<Command>, receiver?: Receiver): Promise<void> {
    await this.#try(makeCommand, receiver);
  }

  /** Resolves to whether the command has worked. It comes after all of a seed. */
  #try(makeCommand: () => Command | Promise<Command>, receiver?: Receiver): Promise<boolean> {
    this.longSeed.finish();
    return this.#submit(makeCommand, receiver);
  }

  #submit(makeCommand: () => Command | Promise<Command>, receiver?: Receiver): Promise<boolean> {
    const { engine } = this.#context;
    const reject = (error: unknown): string => {
      const failure = engine.errors.toFailure(toChatError(error, 'invalid-argument'));
      return JSON.stringify({ reject: failure } satisfies Command);
    };
    this.#context.onUsed();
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
    this.#context.engine.tell(this.id, JSON.stringify(command, bigIntsAsText));
  }

  setReleased(isReleased: boolean): void {
    if (!isReleased && !this.#isReleased) return;
    this.#isReleased = isReleased;
    if (this.#reading) this.run(() => ({ release: isReleased }));
    else this.tell({ release: isReleased });
  }

  /** `isNew` says that it has had no command or read, which could overtake a seed in parts. */
  seed(given: readonly Row[], isNew: boolean): void {
    if (this.#isSeeded) return;
    this.#isSeeded = true;
    const rows = toRows(given) as Row[];
    const isLong = rows.length > ROWS_PER_PART && isNew && !this.isTemporary;
    if (isLong) this.longSeed.begin(rows);
    else this.tell({ seed: rows });
    if (isLong || !this.#context.engine.isRunning) this.#showEarly(seeded(rows), 'ready');
  }

  /** For a turn that goes on with a reply, which another device may have begun. */
  nextTurn(): { turnId: string; usual: unknown } {
    return { turnId: this.#context.generateId(), usual: this.#options({}) };
  }

  apply(patch: Patch): void {
    if (patch.released) {
      this.#letGo();
      return;
    }
    this.#patched = patchMessages(this.#patched, patch);
    const isEarly = this.longSeed.isUnderWay && (patch.state ?? this.#snapshot).loading;
    const messages = isEarly ? this.#snapshot.messages : this.#patched;
    // A deleted thread's id can be used again.
    if (!messages[0]) this.agent.clear();
    const missing = patch.missing?.map(toMissing) ?? this.#snapshot.missing;
    if (!patch.state) {
      this.#snapshot = { ...this.#snapshot, messages, missing };
      return;
    }
    const { error: failure, ...state } = patch.state;
    const isSame = JSON.stringify(failure) === this.#failure;
    this.#failure = JSON.stringify(failure);
    const { errors } = this.#context.engine;
    const error = isSame ? this.#snapshot.error : failure && errors.toError(failure);
    this.#snapshot = { messages, missing, ...state, ...(error && { error }) } as Snapshot;
  }

  append(message: number, part: number, field: string, text: string): void {
    this.#patched = appended(this.#patched, message, part, field, text);
    this.#snapshot = { ...this.#snapshot, messages: this.#patched };
  }

  /** The machine is gone for good. What is on screen stays, and says that it is not safe. */
  fail(error: ChatError): void {
    const strand = (message: Message): Message => {
      if (['confirmed', 'accepted'].includes(message.save.state)) return message;
      const outcome = message.outcome === 'streaming' ? 'interrupted' : message.outcome;
      const save: Save = {
        ...message.save,
        state: 'unsaved',
        code: 'halted',
        reason: error.message,
        actions: [],
      };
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
    this.#listeners.notify();
  }

  #letGo(): void {
    this.clear();
    this.#failure = undefined;
    this.#isSeeded = false;
    this.callbacks.forgetAnnounced();
    this.#context.onReleased();
    if (this.#reading) this.#context.onUsed();
  }

  #showEarly(early: Message[], status: Snapshot['status']): void {
    const messages = [...this.#snapshot.messages, ...early];
    this.#snapshot = { ...this.#snapshot, messages, status };
    this.#context.engine.touch(this);
  }

  #answer(answer: Answer, options: TurnOptions | undefined): Command {
    checkOptions('options', options ?? {}, TURN_RULES);
    return { answer: { ...answer, options: this.#optionsForReply(options) } };
  }

  /** With none given, a reply goes on with those of its last turn. */
  #optionsForReply(options: TurnOptions | undefined) {
    if (options) this.#context.engine.headers.ofReply.set(this.id, options.headers);
    return options && this.#options(options);
  }

  #newTurn(options: TurnOptions) {
    const { engine, generateId } = this.#context;
    const [turnId, replyId] = [generateId(), generateId()];
    if (options.headers) engine.headers.ofTurn.set(turnId, options.headers);
    return { turnId, replyId, options: this.#options(options) };
  }

  #options({ body, metadata }: TurnOptions) {
    const fields = [this.#context.body, this.body, body].map(readBody);
    return { body: Object.assign({}, ...fields), metadata };
  }
}
