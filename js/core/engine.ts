import type {
  AccountReport,
  BackfillProgress,
  Callback,
  Command,
  Config,
  Job,
  Notice,
  Patch,
  ThreadExport,
} from '../generated/types.js';
import { loadWasm } from '../load.js';
import { Runtime } from '../wasm/replykeep.js';
import type { AgentState } from './agent-state.js';
import type { Backend } from './backend.js';
import { ChatError, ErrorLedger, messageOf, toChatError } from './errors.js';
import { FileData } from './file-data.js';
import { type CallContext, callBackend, type Host, pushSink } from './host.js';
import { Listeners } from './listeners.js';
import { type MemoryJournal, needsMemoryJournal } from './memory-journal.js';
import { TurnHeaders } from './turn-headers.js';

/** A thread's side of the engine. */
export interface View {
  readonly agent: AgentState;
  apply(patch: Patch): void;
  append(message: number, part: number, field: string, text: string): void;
  fail(error: ChatError): void;
  notify(): void;
}

export type OnProgress = (progress: BackfillProgress) => void;

/** What a command hands back before it settles. */
export interface Receiver {
  onProgress?: OnProgress;
  onExport?(thread: ThreadExport): void;
}

/** Naming `Runtime` in a declaration would bring in the glue's, which older TypeScript cannot read. */
interface Reporter {
  takeStock(logsOut: boolean, ticket: number): void;
  dropCopies(threadId: string, ticket: number): void;
}

export interface EngineOptions {
  backend: Backend;
  config: Config;
  account: string;
  wasm: string | URL | undefined;
  memory: MemoryJournal;
  /** What has to end before it starts. */
  after: Promise<unknown>;
  renewAuth: (() => unknown) | undefined;
  viewOf(threadId: string): View;
  onNotice(notice: Notice): void;
  onCallback(threadId: string, callback: Callback): void;
  onFailure(error: ChatError): void;
  onLogout(): void;
}

/** The commands that carry text or a deletion, which leaving the page would lose. */
const CHANGES = ['send', 'answer', 'import', 'discard', 'deleteThread', 'forget'];

function isChange(json: string): boolean {
  const command = JSON.parse(json) as Command;
  return CHANGES.some((name) => (typeof command === 'string' ? command === name : name in command));
}

/** Owns the WebAssembly runtime: loads it, queues commands until then, and hands out patches. */
export class Engine implements CallContext {
  readonly backend: Backend;
  readonly errors = new ErrorLedger();
  readonly files = new FileData();
  readonly headers = new TurnHeaders();
  /** Hear of every change in the machine, even one that no snapshot shows. */
  readonly watchers = new Listeners();
  declare onAnswer?: (request: string, json: string) => void;
  readonly #options: EngineOptions;
  readonly #tickets = new Map<number, { resolve(hasWorked: boolean): void } & Receiver>();
  /** These outlive a logout or `dispose`, so that a purge is finished and reported. */
  readonly #reports = new Map<number, (report?: AccountReport) => void>();
  /** The threads with a change that the runtime has not been given, as it has not loaded. */
  readonly #waiting = new Set<string>();
  #touched: View[] = [];
  #queue: ((runtime: Runtime) => void)[] = [];
  #runtime: Runtime | undefined;
  #retired: Runtime | undefined;
  #ready: Promise<void> | undefined;
  #disconnect: (() => void) | undefined;
  #failure: ChatError | undefined;
  #lastTicket = 0;
  #hasPatches = false;
  #isFlushDue = false;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.backend = options.backend;
  }

  agentOf = (threadId: string): AgentState => this.#options.viewOf(threadId).agent;

  get isRunning(): boolean {
    return this.#runtime !== undefined;
  }

  /** Why it has stopped for good, if it has. */
  get failure(): ChatError | undefined {
    return this.#failure;
  }

  start(): Promise<void> {
    if (!this.#ready) {
      this.#ready = this.#load();
      // The failure is in every snapshot, so nobody has to await this.
      this.#ready.catch(() => {});
    }
    return this.#ready;
  }

  /** Opens a thread without starting the engine, so that rendering on a server stays inert. */
  open(threadId: string, view: View, isTemporary: boolean): void {
    if (this.#failure) view.fail(this.#failure);
    if (isTemporary) this.#use((runtime) => runtime.openTemporary(threadId));
    this.tell(threadId, '{"attend":false}');
  }

  /** A command that nobody waits for, and that does not start the engine. */
  tell(threadId: string, command: string): void {
    this.#use((runtime) => runtime.command(threadId, command, 0));
  }

  /** Gives nothing if the engine stops first. */
  report(ask: (runtime: Reporter, ticket: number) => void): Promise<AccountReport | undefined> {
    if (this.#failure) return Promise.resolve(undefined);
    this.start();
    return new Promise((resolve) => {
      const ticket = ++this.#lastTicket;
      this.#reports.set(ticket, resolve);
      this.#use((runtime) => ask(runtime, ticket));
    });
  }

  /** Gives nothing unless the engine is running. */
  isSafeToLeave(): boolean | undefined {
    return this.#runtime?.isSafeToLeave();
  }

  hasWaitingChange(threadId: string): boolean {
    return this.#waiting.has(threadId);
  }

  /** Gives nothing unless the engine is running. */
  inspect(): Job[] | undefined {
    return this.#runtime?.inspect();
  }

  /** Resolves to whether it has worked. */
  command(threadId: string, command: string, receiver?: Receiver): Promise<boolean> {
    if (this.#failure) return Promise.resolve(false);
    this.start();
    if (!this.#runtime && isChange(command)) this.#waiting.add(threadId);
    return new Promise((resolve) => {
      const ticket = ++this.#lastTicket;
      this.#tickets.set(ticket, { resolve, ...receiver });
      this.#use((runtime) => runtime.command(threadId, command, ticket));
    });
  }

  /** Brings every snapshot up to date now. Listeners hear of it in a microtask, once. */
  pull(areAllNeeded = true): void {
    if (!this.#hasPatches) return;
    this.#hasPatches = false;
    this.#use((runtime) => runtime.showPatches(areAllNeeded));
  }

  touch(view: View): void {
    if (this.#failure) view.fail(this.#failure);
    if (!this.#touched.includes(view)) this.#touched.push(view);
    this.#scheduleFlush();
  }

  dispose(): void {
    this.pull();
    this.#retire(new ChatError('invalid-argument', 'This client has been disposed.'));
  }

  async #load(): Promise<void> {
    const { config, account, wasm, after } = this.#options;
    try {
      await loadWasm(wasm);
      await after;
      if (this.#failure) return;
      this.#runtime = new Runtime(JSON.stringify(config), account, this.#host());
      this.#connect();
      for (const action of this.#queue.splice(0)) this.#use(action);
      this.#waiting.clear();
    } catch (error) {
      this.#runtime?.dispose();
      throw this.#fail(toChatError(error, 'invalid-option'));
    }
  }

  #connect(): void {
    if (!this.backend.connect) return;
    const disconnect = this.backend.connect(pushSink((action) => this.#use(action)));
    if (typeof disconnect !== 'function') {
      throw new Error('backend: connect must return a function that closes its channel.');
    }
    this.#disconnect = disconnect;
  }

  #host(): Host {
    const { files } = this;
    return {
      memory: needsMemoryJournal() ? this.#options.memory : undefined,
      call: (...call) => callBackend(this, ...call),
      changed: (isDue) => {
        this.#hasPatches = true;
        if (isDue) this.#scheduleFlush();
      },
      patch: (json) => {
        const patch = files.parse<Patch>(json);
        const view = this.#options.viewOf(patch.threadId);
        view.apply(patch);
        this.touch(view);
      },
      append: (threadId, message, part, field, text) => {
        const view = this.#options.viewOf(threadId);
        view.append(message, part, field, text);
        this.touch(view);
      },
      notify: (notice) => queueMicrotask(() => this.#options.onNotice(notice)),
      callBack: (threadId, json) => {
        const callback = files.parse<Callback>(json);
        if (typeof callback === 'object' && 'exported' in callback) {
          this.#tickets.get(callback.exported.ticket)?.onExport?.(callback.exported.thread);
        } else queueMicrotask(() => this.#options.onCallback(threadId, callback));
      },
      progress: (ticket, progress) => this.#tickets.get(ticket)?.onProgress?.(progress),
      report: (ticket, report) => {
        this.#reports.get(ticket)?.(files.parse(report));
        this.#reports.delete(ticket);
        this.#closeWhenReported();
      },
      renewAuth: () => this.#renewAuth(),
      loggedOut: () => {
        this.#retire(new ChatError('auth', 'This account has been logged out.'));
        this.headers.clear();
        this.#options.onLogout();
      },
      settle: (ticket, hasWorked) => {
        this.#tickets.get(ticket)?.resolve(hasWorked);
        this.#tickets.delete(ticket);
      },
      trapped: (message) => this.#trapped(message),
      detach: (json, threadId) => files.detach(typeof json === 'string' ? json : '', threadId),
      attach: (json) => files.attach(json),
      sweep: (held) => files.sweep(held),
    };
  }

  async #renewAuth(): Promise<boolean> {
    try {
      return (await this.#options.renewAuth?.()) !== false;
    } catch (cause) {
      // The request that was denied fails with its own error, so only this event tells the cause.
      const problem = new ChatError('auth', `renewAuth failed: ${messageOf(cause)}`, { cause });
      const error = { ...this.errors.toFailure(problem), operation: 'auth' } as const;
      this.#options.onNotice({
        type: 'setback',
        subject: 'auth',
        threadId: '',
        messageId: null,
        error,
      });
      return false;
    }
  }

  #use(action: (runtime: Runtime) => void): void {
    if (this.#failure) return;
    try {
      if (this.#runtime) action(this.#runtime);
      else this.#queue.push(action);
    } catch (error) {
      // The runtime refuses a malformed push with a string. Anything else thrown is a trap.
      if (typeof error !== 'string') this.#trapped(messageOf(error));
      else throw new ChatError('invalid-argument', `The push is not valid: ${error}.`);
    }
  }

  #scheduleFlush(): void {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    // Unlike `queueMicrotask`, this stays within the JavaScript engine.
    Promise.resolve().then(() => {
      this.pull(false);
      this.#isFlushDue = false;
      // A listener would ask for its snapshot, and so for all the rest in this task.
      if (this.#hasPatches) return;
      const views = this.#touched;
      this.#touched = [];
      for (const view of views) view.notify();
      if (this.watchers.size > 0) this.watchers.notify();
    });
  }

  #trapped(message: string): void {
    this.#fail(new ChatError('wasm', `The chat runtime has crashed. Reload the page. ${message}`));
  }

  #fail(error: ChatError): ChatError {
    this.#dropReports();
    if (!this.#failure) {
      this.#halt(error);
      this.#options.onFailure(error);
    }
    return error;
  }

  #retire(reason: ChatError): void {
    this.#retired ??= this.#runtime;
    if (!this.#retired) this.#dropReports();
    this.#closeWhenReported();
    this.#halt(reason);
  }

  #closeWhenReported(): void {
    if (this.#reports.size > 0) return;
    const runtime = this.#retired;
    this.#retired = undefined;
    runtime?.dispose();
  }

  #dropReports(): void {
    for (const resolve of this.#reports.values()) resolve();
    this.#reports.clear();
  }

  #halt(failure: ChatError): void {
    this.#failure ??= failure;
    this.#runtime = undefined;
    this.#queue = [];
    for (const { resolve } of this.#tickets.values()) resolve(false);
    this.#tickets.clear();
    this.#disconnect?.();
    this.#disconnect = undefined;
  }
}
