import type { Dialect } from './client.ts';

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

interface Events {
  first: object[];
  delta(text: string): object;
  last: object[];
}

const WORDS = ['The ', 'old ', 'fox ', 'ran ', 'far ', 'and ', 'hid '];
const encoder = new TextEncoder();

function encode(events: object[], ending = ''): Uint8Array {
  return encoder.encode(events.map((it) => `data: ${JSON.stringify(it)}\n\n`).join('') + ending);
}

function eventsOf(dialect: Dialect, messageId: string, run: object): Events {
  if (dialect === 'ai-sdk') {
    return {
      first: [
        { type: 'start', messageId },
        { type: 'text-start', id: '0' },
      ],
      delta: (delta) => ({ type: 'text-delta', id: '0', delta }),
      last: [{ type: 'text-end', id: '0' }, { type: 'finish' }],
    };
  }
  return {
    first: [
      { type: 'RUN_STARTED', ...run },
      { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' },
    ],
    delta: (delta) => ({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta }),
    last: [
      { type: 'TEXT_MESSAGE_END', messageId },
      { type: 'RUN_FINISHED', ...run },
    ],
  };
}

/** A reply whose deltas are encoded beforehand, so that no client is charged for that. */
export class Reply {
  readonly id: string;
  readonly text: string;
  readonly #dialect: Dialect;
  readonly #gap: ReplyShape['gap'];
  readonly #chunks: Uint8Array[] = [];

  constructor(id: string, dialect: Dialect, { deltas, perChunk = 1, gap }: ReplyShape) {
    const words = Array.from({ length: deltas }, (_, n) => WORDS[n % WORDS.length] as string);
    const { delta } = eventsOf(dialect, id, {});
    for (let n = 0; n < deltas; n += perChunk) {
      this.#chunks.push(encode(words.slice(n, n + perChunk).map(delta)));
    }
    this.id = id;
    this.text = words.join('');
    this.#dialect = dialect;
    this.#gap = gap;
  }

  /** Each chunk has a task of its own, as from a network. Otherwise no timer would ever fire. */
  stream(run: object): ReadableStream<Uint8Array> {
    const { first, last } = eventsOf(this.#dialect, this.id, run);
    const ending = this.#dialect === 'ai-sdk' ? 'data: [DONE]\n\n' : '';
    const chunks = [encode(first), ...this.#chunks, encode(last, ending)];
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
