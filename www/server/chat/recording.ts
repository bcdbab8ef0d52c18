import { EventEmitter, once } from 'node:events';

/** Keeps what is added to it, and replays that from the start for any number of readers. */
export class Recording<Chunk> {
  readonly chunks: Chunk[] = [];
  readonly #progress = new EventEmitter().setMaxListeners(0);
  #hasEnded = false;

  add(chunk: Chunk): void {
    this.chunks.push(chunk);
    this.#progress.emit('step');
  }

  end(): void {
    this.#hasEnded = true;
    this.#progress.emit('step');
  }

  replay(): ReadableStream<Chunk> {
    let next = 0;
    return new ReadableStream({
      pull: async (controller) => {
        if (next === this.chunks.length && !this.#hasEnded) await once(this.#progress, 'step');
        if (next < this.chunks.length) controller.enqueue(this.chunks[next++] as Chunk);
        else controller.close();
      },
    });
  }
}
