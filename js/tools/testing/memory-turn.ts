import type { ReplyEvent } from '../../generated/types.js';

/** The events of one turn, for any number of readers, each from the start. */
export class TurnLog {
  readonly #events: ReplyEvent[] = [];
  readonly #readers = new Set<ReadableStreamDefaultController<ReplyEvent>>();

  add(event: ReplyEvent): void {
    this.#events.push(event);
    for (const reader of this.#readers) reader.enqueue(event);
  }

  /** Ends the streams that are open now. */
  hangUp(): void {
    for (const reader of this.#readers) reader.close();
    this.#readers.clear();
  }

  read(): ReadableStream<ReplyEvent> {
    let own: ReadableStreamDefaultController<ReplyEvent>;
    return new ReadableStream({
      start: (reader) => {
        own = reader;
        for (const event of this.#events) reader.enqueue(event);
        this.#readers.add(reader);
      },
      cancel: () => void this.#readers.delete(own),
    });
  }
}

/** Holds replies after a number of words. */
export class Gate {
  #afterWords = Number.POSITIVE_INFINITY;
  #waiting: (() => void)[] = [];

  set(afterWords: number): void {
    this.#afterWords = afterWords;
    for (const wake of this.#waiting.splice(0)) wake();
  }

  async pass(spoken: number): Promise<void> {
    while (spoken >= this.#afterWords) await new Promise<void>((wake) => this.#waiting.push(wake));
  }
}
