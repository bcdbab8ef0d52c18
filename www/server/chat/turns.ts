import { randomUUID } from 'node:crypto';
import type { LanguageModel, ModelMessage, UIMessageChunk } from 'ai';
import { generate } from './agent.ts';
import { follow } from './follow.ts';
import { Ledger, type Prompt, type Turn } from './ledger.ts';
import { Orphans } from './orphans.ts';
import { pause } from './pause.ts';
import { NO_RELAY, type Relay } from './relay.ts';
import { Run, type Surroundings, type Timing } from './run.ts';
import { Gone, type Store } from './store.ts';

export interface TurnsOptions extends Partial<Timing> {
  model: LanguageModel;
  store: Store;
  relay?: Relay;
}

/** How long the stream of a finished turn can be replayed. */
const REPLAY_MS = 10 * 60_000;

/** Starts, resumes and stops turns, on whichever instance they run. */
export class Turns {
  readonly #runs = new Map<string, Run>();
  readonly #model: LanguageModel;
  readonly #around: Surroundings;
  readonly #closing = new AbortController();
  readonly #chores: Promise<void>[];

  constructor(options: TurnsOptions) {
    const { model, store, relay = NO_RELAY, checkpointMs = 1000, leaseMs = 10_000 } = options;
    const ledger = new Ledger(store);
    this.#model = model;
    this.#around = { ledger, relay, checkpointMs, leaseMs, closing: this.#closing.signal };
    relay.onStopRequest((key) => this.#runs.get(key)?.abort('stopped'));
    const orphans = new Orphans(this.#around);
    this.#chores = [
      this.#every(checkpointMs, () => orphans.close((key) => this.#runs.has(key))),
      this.#every(REPLAY_MS / 10, () => ledger.prune(Date.now() - REPLAY_MS)),
    ];
  }

  /** A turn whose id is known, if only from a stop, starts nothing and is replayed. */
  async start(
    request: Omit<Turn, 'key'>,
    history: ModelMessage[],
    prompt?: Prompt,
  ): Promise<ReadableStream<UIMessageChunk>> {
    const turn = { ...request, key: randomUUID() };
    const { key, discarded } = await this.#around.ledger.begin(turn, prompt);
    this.#abort(discarded);
    if (key === turn.key) {
      const source = (signal: AbortSignal) =>
        generate(this.#model, history, turn.plan.continued, signal);
      const run = new Run(turn, source, this.#around);
      this.#runs.set(key, run);
      run.ended.then(() => this.#runs.delete(key));
    }
    return this.#stream(key);
  }

  async resume(thread: string): Promise<ReadableStream<UIMessageChunk> | undefined> {
    const key = await this.#around.ledger.running(thread);
    return key ? this.#stream(key) : undefined;
  }

  /** Resolves once the partial reply is stored. */
  async stop(thread: string, promptId?: string, turnId?: string): Promise<void> {
    const keys = await this.#around.ledger.requestStop(thread, promptId, turnId);
    this.#abort(keys);
    for (const key of keys) await this.#stream(key).pipeTo(new WritableStream());
  }

  async deleteThread(thread: string): Promise<void> {
    try {
      this.#abort(await this.#around.ledger.deleteThread(thread));
    } catch (error) {
      if (!(error instanceof Gone)) throw error;
    }
  }

  /** Stores this instance's running replies as interrupted. */
  async close(): Promise<void> {
    this.#closing.abort();
    const runs = [...this.#runs.values()];
    for (const run of runs) run.abort('interrupted');
    await Promise.all([...this.#chores, ...runs.map((run) => run.ended)]);
    this.#around.relay.close();
  }

  #stream(key: string): ReadableStream<UIMessageChunk> {
    return this.#runs.get(key)?.recording.replay() ?? follow(key, this.#around);
  }

  /** The database has been told first, so a request that the relay loses is only late. */
  #abort(keys: string[]): void {
    for (const key of keys) {
      const run = this.#runs.get(key);
      if (run) run.abort('stopped');
      else this.#around.relay.requestStop(key);
    }
  }

  async #every(ms: number, chore: () => Promise<void>): Promise<void> {
    while (await pause(ms, this.#closing.signal)) await chore().catch(report);
  }
}

const report = (error: unknown): void => console.error('Turns could not be tidied:', error);
