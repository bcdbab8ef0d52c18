import type { Row } from '../../core/backend.js';
import { checkId, isObject } from '../../core/check.js';
import { bigIntsAsText } from '../../core/host.js';
import { randomUuid } from '../../core/prompt.js';
import { EMPTY_SNAPSHOT, type Snapshot, seeded } from '../../core/snapshot.js';
import type { ChatThread } from '../../core/thread-api.js';
import { Audience, type Member } from './audience.js';
import { type ChatMethods, forwardMethods, type Target } from './methods.js';
import type { ChatOptions } from './options.js';
import { Throttle } from './throttle.js';

/**
 * One component's hold on one thread. Making one leaves the client untouched, so a server, which
 * renders `initial`, keeps nothing of a request.
 */
export class Binding implements Member {
  readonly id: string;
  /** What a server renders, and so what hydration must. */
  readonly initial: Snapshot;
  readonly methods: ChatMethods = forwardMethods((name, args) => this.call(name, args));
  options: ChatOptions;
  readonly #rows: Row[] | undefined;
  #opened: { thread: ChatThread; audience: Audience } | undefined;

  constructor(options: ChatOptions, previous?: Binding) {
    this.id = checkId('A thread id', options.id ?? randomUuid());
    this.options = options;
    // Rows that stayed while the id changed are the last thread's, and must not be copied into this.
    const rows = previous?.options.messages === options.messages ? undefined : options.messages;
    // As the runtime will give them back, so that a Date does not turn into a string later on.
    this.#rows = rows && JSON.parse(JSON.stringify(rows, bigIntsAsText));
    this.initial = { ...EMPTY_SNAPSHOT, messages: seeded(this.#rows ?? []) };
  }

  isFor({ client, id }: ChatOptions): boolean {
    return client === this.options.client && id === this.options.id;
  }

  update(options: ChatOptions): void {
    const hasNewName = Object.entries(options).some(
      ([name, value]) => value && !this.options[name as keyof ChatOptions],
    );
    this.options = options;
    if (hasNewName) this.#opened?.audience.relay(this);
  }

  read(): Snapshot {
    const snapshot = this.#open().audience.read();
    // The runtime shows seeded rows only once it has asked the device for its own copy.
    const isBlank = snapshot.loading && snapshot.messages.length === 0 && !snapshot.error;
    return isBlank ? this.initial : snapshot;
  }

  /** Shows the snapshot now and after each change. Returns what unmounts. */
  mount(show: (snapshot: Snapshot) => void): () => void {
    const throttle = new Throttle(show);
    const offer = (): void =>
      throttle.offer(this.read(), this.options.throttle ?? this.options.experimental_throttle ?? 0);
    const unmount = this.#open().audience.mount(this, offer);
    offer();
    return () => {
      unmount();
      throttle.cancel();
    };
  }

  call(name: keyof Target, args: unknown[]): unknown {
    const { thread, audience } = this.#open();
    if (name === 'clearError') return audience.clearError();
    audience.promote(this);
    // `onClick={regenerate}` works in the AI SDK, which ignores options that it does not know.
    const isClick = name === 'regenerate' && isObject(args[0]) && 'preventDefault' in args[0];
    return Reflect.apply(thread[name], thread, isClick ? [] : args);
  }

  awaitsTool(id: unknown): boolean {
    const messages = this.#opened?.thread.getSnapshot().messages;
    const parts = messages?.findLast(({ role }) => role === 'assistant')?.parts ?? [];
    return parts.some((part) => part.toolCallId === id && part.state === 'input-available');
  }

  #open(): { thread: ChatThread; audience: Audience } {
    if (this.#opened) return this.#opened;
    const { client, temporary } = this.options;
    const thread = client.thread(this.id, { messages: this.#rows, temporary });
    this.#opened = { thread, audience: Audience.of(client, thread) };
    return this.#opened;
  }
}
