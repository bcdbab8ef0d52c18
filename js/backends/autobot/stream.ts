// AutoBot's event stream, as reply events. All the messages of a turn become parts of one reply.

import { isObject } from '../../core/check.js';
import type { ReplyEvent } from '../../generated/types.js';
import { Entry, type Fields, stringIn, withoutHalfTag, withoutWhitespace } from './content.js';

/**
 * The server sends nothing but `data:` lines, each with one whole frame. This pulls instead of
 * piping, because a pipe discards what it still holds when the connection breaks.
 */
export function toReplyEvents(body: ReadableStream<Uint8Array>): ReadableStream<ReplyEvent> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  const turn = new Turn();
  let unfinishedLine = '';

  function eventsIn(bytes: Uint8Array): ReplyEvent[] {
    const lines = decoder.decode(bytes, { stream: true }).split('\n');
    lines[0] = unfinishedLine + lines[0];
    unfinishedLine = lines.pop() as string;
    const frames = lines.filter((line) => line.startsWith('data:'));
    return frames.flatMap((line) => [...turn.take(line.slice('data:'.length))]);
  }

  return new ReadableStream<ReplyEvent>({
    async pull(output) {
      for (let events: ReplyEvent[] = []; events.length === 0; ) {
        const { done, value } = await reader.read();
        if (done) return output.close();
        events = eventsIn(value);
        for (const event of events) output.enqueue(event);
      }
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

class Turn {
  /** The text parts so far, by id. */
  readonly #texts = new Map<string, string>();
  readonly #cited = new Set<string>();
  #model: string | undefined;
  #last: { id: string; entry: Entry } | undefined;
  #count = 0;
  #hasContent = false;
  #hasLostFrame = false;

  *take(data: string): Iterable<ReplyEvent> {
    const frame = parseFrame(data);
    if (!frame) {
      this.#hasLostFrame = true;
    } else if (frame.type === 'end') {
      yield* this.#end();
    } else if (frame.type === 'error' && 'request_id' in frame && !('id' in frame)) {
      yield { type: 'error', message: stringIn(frame.content) };
    } else {
      yield* this.#message(new Entry(frame));
    }
  }

  *#message(entry: Entry): Iterable<ReplyEvent> {
    // Such as `start` and `segment_complete`.
    if (!entry.text) return;
    const id = String(entry.metadata.message_id ?? entry.fields.id ?? `#${this.#count++}`);
    const isStreamed = Boolean(entry.metadata.streaming);
    if (!entry.isProse) {
      this.#hasContent = true;
      yield { type: 'part', id, part: entry.toDataPart() };
    } else if (isStreamed) {
      yield* this.#prose(id, entry, withoutHalfTag(entry.text));
    } else {
      yield* this.#prose(id, entry, this.#isEcho(entry) ? '' : entry.text);
    }
    this.#last = { id, entry };
  }

  /** The `respond` tool may repeat a message. Later versions repeat a whole pass, with its sources. */
  #isEcho({ kind, text }: Entry): boolean {
    const texts = [...this.#texts.values()];
    return kind === 'llm_response'
      ? withoutWhitespace(texts).includes(withoutWhitespace([text]))
      : texts.includes(text.trim());
  }

  *#prose(messageId: string, entry: Entry, text: string): Iterable<ReplyEvent> {
    for (const [index, passage] of entry.passages(text).entries()) {
      if (!passage.text) continue;
      this.#hasContent = true;
      const id = `${messageId}/${index}`;
      if (passage.type === 'text') this.#texts.set(id, passage.text);
      yield { type: 'part', id, part: { ...passage, state: 'streaming' } };
    }
    // Every frame repeats the model and the citations.
    if (entry.model && entry.model !== this.#model) {
      this.#model = entry.model;
      yield { type: 'metadata', metadata: { model: entry.model } };
    }
    for (const part of this.#texts.size > 0 ? entry.sources() : []) {
      if (this.#cited.has(part.sourceId)) continue;
      this.#cited.add(part.sourceId);
      yield { type: 'part', part };
    }
  }

  *#end(): Iterable<ReplyEvent> {
    const { id = '', entry } = this.#last ?? {};
    // A tool's error is followed by another pass. Only the last word fails the turn.
    if (entry?.type === 'error') return yield { type: 'error', message: entry.text };
    if (entry?.isProse && entry.metadata.streaming) yield* this.#prose(id, entry, entry.text);
    // Once a model's stream has broken, the server may end every later turn of the chat at once.
    if (!this.#hasContent) {
      return yield { type: 'error', message: 'AutoBot ended the turn without a reply.' };
    }
    yield { type: 'finish', outcome: this.#hasLostFrame ? 'interrupted' : 'complete' };
  }
}

function parseFrame(data: string): Fields | undefined {
  try {
    const frame: unknown = JSON.parse(data);
    return isObject(frame) ? frame : undefined;
  } catch {
    return undefined;
  }
}
