import { setTimeout as sleep } from 'node:timers/promises';
import type { UIMessageChunk } from 'ai';
import { describeFailure } from './agent.ts';
import type { Ledger, Turn } from './ledger.ts';
import { pause } from './pause.ts';
import { Recording } from './recording.ts';
import type { Relay } from './relay.ts';
import { isEnding } from './reply.ts';
import { Gone } from './store.ts';

export interface Timing {
  /** How often a running turn's text is stored. */
  checkpointMs: number;
  /** How long after its last checkpoint a turn is taken to have died with its instance. */
  leaseMs: number;
}

export interface Surroundings extends Timing {
  ledger: Ledger;
  relay: Relay;
  /** Aborts when the instance shuts down. */
  closing: AbortSignal;
}

/** For how many leases a finished reply waits for a database that is away. */
const LEASES_TO_STORE = 12;

type Source = (signal: AbortSignal) => ReadableStream<UIMessageChunk>;

/** A turn that this instance generates. It goes on whether or not anyone listens. */
export class Run {
  readonly recording = new Recording<UIMessageChunk>();
  readonly ended: Promise<void>;
  readonly #turn: Turn;
  readonly #around: Surroundings;
  readonly #abort = new AbortController();

  constructor(turn: Turn, source: Source, around: Surroundings) {
    this.#turn = turn;
    this.#around = around;
    this.ended = this.#run(source);
  }

  abort(outcome: 'stopped' | 'interrupted'): void {
    this.#abort.abort(new DOMException(outcome, 'AbortError'));
  }

  async #run(source: Source): Promise<void> {
    const generated = new AbortController();
    const checkpoints = this.#checkpointUntil(generated.signal);
    const ending = await this.#generate(source);
    generated.abort();
    await checkpoints;
    // The rule that matters most: store the reply, and only then say that it is done.
    const isStored = await this.#store([...this.recording.chunks, ...ending]);
    if (isStored) for (const chunk of ending) this.#announce(chunk);
    this.recording.end();
  }

  /** Announces the model's chunks up to the first that ends the reply, and returns the rest. */
  async #generate(source: Source): Promise<UIMessageChunk[]> {
    const { signal } = this.#abort;
    const ending: UIMessageChunk[] = [];
    const write = (chunk: UIMessageChunk) => {
      if (ending.length > 0 || isEnding(chunk)) ending.push(chunk);
      else this.#announce(chunk);
    };
    try {
      // A model that ignores the signal is not waited for.
      await source(signal).pipeTo(new WritableStream({ write }), { signal, preventCancel: true });
    } catch (error) {
      if (ending.length > 0) return ending;
      if (!signal.aborted) return [{ type: 'error', errorText: describeFailure(error) }];
      if (signal.reason.message === 'stopped') return [{ type: 'abort' }];
    }
    return ending;
  }

  #announce(chunk: UIMessageChunk): void {
    this.#around.relay.publish(this.#turn.key, this.recording.chunks.length, chunk);
    this.recording.add(chunk);
  }

  async #checkpointUntil(signal: AbortSignal): Promise<void> {
    const { ledger, checkpointMs } = this.#around;
    while (await pause(checkpointMs, signal)) {
      try {
        const state = await ledger.checkpoint(this.#turn.key, this.recording.chunks);
        if (state !== 'running') this.abort('stopped');
      } catch (error) {
        console.error('A checkpoint failed:', error);
      }
    }
  }

  /** Once this gives up, the turn is closed from its checkpoints. A shutdown waits one lease. */
  async #store(chunks: UIMessageChunk[]): Promise<boolean> {
    const { ledger, checkpointMs, leaseMs, closing } = this.#around;
    const start = Date.now();
    do {
      try {
        return await ledger.end(this.#turn, chunks);
      } catch (error) {
        if (error instanceof Gone) return false;
        console.error('A reply could not be stored:', error);
        await sleep(checkpointMs);
      }
    } while (Date.now() < start + leaseMs * (closing.aborted ? 1 : LEASES_TO_STORE));
    return false;
  }
}
