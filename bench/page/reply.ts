import type { Dialect } from './client.ts';
import { EVENTS, type Events } from './dialects.ts';

export interface ReplyShape {
  /** Of four characters each. */
  deltas: number;
  /** How many of them arrive together. */
  perChunk?: number;
  /**
   * What comes between chunks: a time in ms, or a write to the journal. Without it, each comes in
   * the task after the last was read.
   */
  gap?: number | 'write';
}

const WORDS = ['The ', 'old ', 'fox ', 'ran ', 'far ', 'and ', 'hid '];
const encoder = new TextEncoder();

/** A reply whose deltas are encoded beforehand, so that no client is charged for that. */
export class Reply {
  readonly id: string;
  readonly text: string;
  readonly #events: Events;
  readonly #gap: ReplyShape['gap'];
  readonly #chunks: Uint8Array[] = [];

  constructor(id: string, dialect: Dialect, { deltas, perChunk = 1, gap }: ReplyShape) {
    const words = Array.from({ length: deltas }, (_, n) => WORDS[n % WORDS.length] as string);
    this.#events = EVENTS[dialect]({ id, words });
    const events = words.map(this.#events.delta);
    for (let n = 0; n < deltas; n += perChunk) {
      this.#chunks.push(encoder.encode(events.slice(n, n + perChunk).join('')));
    }
    this.id = id;
    this.text = words.join('');
    this.#gap = gap;
  }

  /** Each chunk has a task of its own, as from a network. Otherwise no timer would ever fire. */
  stream(run: object): ReadableStream<Uint8Array> {
    const { first, last } = this.#events;
    const chunks = [encoder.encode(first(run)), ...this.#chunks, encoder.encode(last(run))];
    const { port1, port2 } = new MessageChannel();
    const gap = this.#gap;
    let next = 0;
    let isDue = false;
    let deliver: () => void;
    return new ReadableStream({
      start(controller) {
        deliver = () => {
          if (next === chunks.length) return;
          isDue = false;
          controller.enqueue(chunks[next++] as Uint8Array);
          if (next < chunks.length) return;
          controller.close();
          port1.close();
        };
        port1.onmessage = deliver;
      },
      pull() {
        // Both a delivery and the read that follows it pull.
        if (isDue) return;
        isDue = true;
        const hasDeltas = next > 1 && next < chunks.length - 1;
        if (typeof gap === 'number') setTimeout(deliver, gap);
        else if (gap && hasDeltas) meters.afterWrite = deliver;
        else port2.postMessage(0);
      },
      cancel() {
        next = chunks.length;
        port1.close();
      },
    });
  }
}
