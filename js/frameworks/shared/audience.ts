import type { ChatClient } from '../../core/client-api.js';
import { callListener } from '../../core/errors.js';
import { internalsOf } from '../../core/inspection.js';
import { Listeners } from '../../core/listeners.js';
import type { Snapshot } from '../../core/snapshot.js';
import type { Thread } from '../../core/thread.js';
import type { ChatThread, ThreadOptions } from '../../core/thread-api.js';

/** A component, with the options of its latest render for this thread. */
export interface Member {
  readonly options: ThreadOptions;
}

/** Every component hears these. */
const NEWS = ['onFinish', 'onData', 'onError'] as const;
/** One component answers these: a tool must not run twice. */
const QUESTIONS = ['onToolCall', 'sendAutomaticallyWhen', 'body'] as const;
const NAMES = [...NEWS, ...QUESTIONS];
type Name = (typeof NAMES)[number];

const audiences = new WeakMap<ChatThread, Audience>();

/** The components on one thread. It has one callback of each name, which this shares out. */
export class Audience {
  readonly #client: ChatClient;
  readonly #thread: ChatThread;
  readonly #listeners = new Listeners();
  readonly #mounted = new Set<Member>();
  /** The one that last acted or mounted is first. Some stay after unmounting, to see a reply out. */
  #members: Member[] = [];
  #cleared: { error: Snapshot['error']; from?: Snapshot; shown?: Snapshot } | undefined;
  #hasToldOfWasm = false;

  static of(client: ChatClient, thread: ChatThread): Audience {
    const audience = audiences.get(thread) ?? new Audience(client, thread);
    audiences.set(thread, audience);
    return audience;
  }

  private constructor(client: ChatClient, thread: ChatThread) {
    this.#client = client;
    this.#thread = thread;
  }

  /** Returns what unmounts it. */
  mount(member: Member, listener: () => void): () => void {
    this.#mounted.add(member);
    this.promote(member);
    const hear = (): void => {
      listener();
      this.#tellOfWasm();
    };
    const removals = [this.#thread.subscribe(hear), this.#listeners.add(listener)];
    // A client that has stopped has no more news, so the component would never learn why.
    const engine = internalsOf(this.#client)?.engine;
    if (engine?.failure) engine.touch(this.#thread as Thread);
    return () => {
      for (const remove of removals) remove();
      this.#mounted.delete(member);
      this.#dropReplaced();
    };
  }

  promote(member: Member): void {
    this.#members = [member, ...this.#members.filter((other) => other !== member)];
    this.#dropReplaced();
    this.relay(member);
  }

  /** Takes over only the names that `member` has, so that the client's callbacks serve the rest. */
  relay({ options }: Member): void {
    const relays = NAMES.filter((name) => options[name]).map((name) => [
      name,
      (...args: unknown[]) => this.#call(name, args),
    ]);
    this.#client.thread(this.#thread.id, Object.fromEntries(relays));
  }

  /** The thread's snapshot, less an error that has been cleared. */
  read(): Snapshot {
    const snapshot = this.#thread.getSnapshot();
    if (this.#cleared?.error !== snapshot.error) this.#cleared = undefined;
    const cleared = this.#cleared;
    if (!cleared) return snapshot;
    if (cleared.from !== snapshot) {
      const status = snapshot.status === 'error' ? 'ready' : snapshot.status;
      cleared.from = snapshot;
      cleared.shown = { ...snapshot, status, error: undefined };
    }
    return cleared.shown as Snapshot;
  }

  clearError(): void {
    const { error } = this.#thread.getSnapshot();
    if (!error) return;
    this.#cleared = { error };
    this.#listeners.notify();
  }

  /** It is no thread's event, but many apps show errors from `onError` alone. */
  #tellOfWasm(): void {
    const { error } = this.#thread.getSnapshot();
    if (error?.code !== 'wasm' || this.#hasToldOfWasm) return;
    this.#hasToldOfWasm = true;
    (this.#thread as Thread).callbacks.fail(error);
  }

  /** The mounted members that have this option, or else the last to have had it. */
  #serving(name: Name): Member[] {
    const able = this.#members.filter(({ options }) => options[name]);
    const mounted = able.filter((member) => this.#mounted.has(member));
    return mounted.length > 0 ? mounted : able.slice(0, 1);
  }

  #dropReplaced(): void {
    const needed = new Set([...this.#mounted, ...NAMES.flatMap((name) => this.#serving(name))]);
    this.#members = this.#members.filter((member) => needed.has(member));
  }

  #call(name: Name, args: unknown[]): unknown {
    const ask = (member: Member | undefined): unknown => {
      const given = member?.options[name];
      return typeof given === 'function' ? Reflect.apply(given, undefined, args) : given;
    };
    const members = this.#serving(name);
    if (QUESTIONS.some((question) => question === name)) return ask(members[0]);
    for (const member of members) callListener(ask, member);
    return undefined;
  }
}
