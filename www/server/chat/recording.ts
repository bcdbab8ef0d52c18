import { EventEmitter, once } from 'node:events';

/** Reads a stream to its end whether or not anyone listens, and replays it from the start. */
export class Recording<Chunk> {
  /** Resolves when the source has ended, well or badly. */
  readonly ended: Promise<void>;
  readonly #chunks: Chunk[] = [];
  readonly #progress = new EventEmitter().setMaxListeners(0);
  #hasEnded = false;

  constructor(source: ReadableStream<Chunk>) {
    this.ended = this.#record(source);
  }

  replay(): ReadableStream<Chunk> {
    let next = 0;
    return new ReadableStream({
      pull: async (controller) => {
        if (next === this.#chunks.length && !this.#hasEnded) await once(this.#progress, 'step');
        if (next < this.#chunks.length) controller.enqueue(this.#chunks[next++] as Chunk);
        else controller.close();
      },
    });
  }

  async #record(source: ReadableStream<Chunk>): Promise<void> {
    try {
      for await (const chunk of source) {
        this.#chunks.push(chunk);
        this.#progress.emit('step');
      }
    } catch (error) {
      console.error('A turn broke off:', error);
    }
    this.#hasEnded = true;
    this.#progress.emit('step');
  }
}
