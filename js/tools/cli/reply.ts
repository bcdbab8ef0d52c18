import { setTimeout as sleep } from 'node:timers/promises';
import type { Backend, Reply } from '../../core/backend.js';
import type { ChatClient } from '../../core/client-api.js';
import type { Message, Snapshot } from '../../core/snapshot.js';
import { textOf } from '../testing/text.js';
import type { Settings } from './arguments.js';
import { readerOf } from './runtime.js';
import { seconds, Trouble } from './trouble.js';

/** How many times `--timeout` a reply may take in all. */
const TIMEOUTS_PER_REPLY = 3;
/** How long the end of a stream is given to arrive, if it was sent along with the first text. */
const IN_FLIGHT_MS = 25;

/** The part of a backend that brings a reply's events, where they are polled for or pushed. */
export type Feed = Pick<Backend, 'facts' | 'resumeTurn' | 'connect'> & { onStart?(): void };

/** A reply as it streams, decoded by the runtime. */
export class LiveReply {
  message: Message | undefined;
  /** Why it ended without finishing, if it did. */
  trouble: Trouble | undefined;
  firstTextAt: number | undefined;
  endedAt: number | undefined;
  /** The backend's name for its turn, if it gave one. */
  readonly turnKey: string | undefined;
  /** Whether its events come over the backend's channel. */
  readonly isPushed: boolean;
  /** Resolves at its first text, or else at its end. */
  readonly begun: Promise<void>;
  /** Resolves at its end, however that comes about. */
  readonly ended: Promise<void>;
  readonly #client: ChatClient;
  readonly #connection: AbortController;
  readonly #timeoutMs: number;
  readonly #hasFlags: boolean;
  readonly #deadline: number;
  #silence: number | undefined;
  #onBegin = (): void => {};
  #onEnd = (): void => {};

  constructor(
    reply: Reply,
    connection: AbortController,
    { format, timeoutMs, isModule }: Settings,
    { onStart, ...feed }: Feed,
  ) {
    this.turnKey = reply.turnKey?.toString();
    this.isPushed = feed.connect !== undefined;
    this.#hasFlags = !isModule;
    this.#connection = connection;
    this.#timeoutMs = timeoutMs;
    this.begun = new Promise((resolve) => {
      this.#onBegin = resolve;
    });
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
    const longestMs = TIMEOUTS_PER_REPLY * timeoutMs;
    this.#deadline = this.#giveUpIn(longestMs, `The reply did not end in ${seconds(longestMs)}.`);
    this.#awaitMore();
    this.#client = readerOf({
      ...feed,
      facts: { ...feed.facts, format },
      startTurn() {
        onStart?.();
        return reply;
      },
    });
    const chat = this.#client.thread('thread', { temporary: true });
    chat.subscribe(() => this.#take(chat.getSnapshot()));
    chat.sendMessage('prompt').then(() => this.#finish(chat.getSnapshot()));
  }

  get text(): string {
    return textOf(this.message ?? {});
  }

  /** The id that the stream gave it, if any. */
  get id(): string | undefined {
    return this.message?.serverId;
  }

  get isRunning(): boolean {
    return this.endedAt === undefined;
  }

  /** How long it went on after its first text. */
  get streamedMs(): number {
    const end = this.endedAt ?? performance.now();
    return end - (this.firstTextAt ?? end);
  }

  /** Waits for its first text. False if there is nothing left to interrupt by then. */
  async isCaughtMidStream(): Promise<boolean> {
    await this.begun;
    await sleep(IN_FLIGHT_MS);
    if (this.trouble) throw this.trouble;
    return this.isRunning;
  }

  /** Waits for the end, and throws unless the reply is complete and has text. */
  async finished(): Promise<this> {
    await this.ended;
    if (this.trouble) throw this.trouble;
    return this;
  }

  /** Leaves as a closed tab does. */
  disconnect(trouble = new Trouble('bad', 'The checker disconnected.')): void {
    this.#end(trouble);
    this.#connection.abort();
    this.#client.dispose();
  }

  #take({ messages: [, message] }: Snapshot): void {
    if (!this.isRunning || !message || message === this.message) return;
    this.message = message;
    this.#awaitMore();
    if (!this.text.trim()) return;
    this.firstTextAt ??= performance.now();
    this.#onBegin();
  }

  /** The connection stays open: a server may store the reply only as its response closes. */
  #finish(snapshot: Snapshot): void {
    this.#take(snapshot);
    const problem = this.#problemOf(snapshot);
    this.#end(problem ? new Trouble('bad', problem) : undefined);
  }

  #problemOf({ error }: Snapshot): string | undefined {
    if (error?.code === 'generation') return `The reply ended in an error: ${error.message}`;
    if (error && !this.#hasFlags) return error.message;
    if (error) return error.message.replace(/Set the option `format: '(.*?)'`/, 'Use --format $1');
    if (this.message && this.message.outcome !== 'complete') {
      return `The stream ended without saying that the reply was done (${this.message.outcome}).`;
    }
    return this.text.trim() ? undefined : 'The reply has no text. Ask for some with --prompt.';
  }

  #end(trouble: Trouble | undefined): void {
    if (!this.isRunning) return;
    this.endedAt = performance.now();
    this.trouble = trouble;
    clearTimeout(this.#silence);
    clearTimeout(this.#deadline);
    this.#onBegin();
    this.#onEnd();
  }

  #awaitMore(): void {
    clearTimeout(this.#silence);
    const problem = `The reply was silent for ${seconds(this.#timeoutMs)}.`;
    this.#silence = this.#giveUpIn(this.#timeoutMs, problem);
  }

  #giveUpIn(ms: number, problem: string): number {
    return setTimeout(() => this.disconnect(new Trouble('late', problem)), ms);
  }
}
