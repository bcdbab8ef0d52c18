// The two ends of a backend that translates a stream: events in, and the AI SDK's chunks out.
// Both pull instead of piping, because a pipe discards what it holds when the connection breaks.

import { createParser } from 'eventsource-parser';

export interface ServerSentEvent {
  /** Its name, if it has one. */
  event?: string | undefined;
  id?: string | undefined;
  data: string;
}

/** Ends with the body, and throws if the connection breaks or `signal` aborts. */
export async function* readServerSentEvents(
  response: Response,
  signal?: AbortSignal,
): AsyncGenerator<ServerSentEvent> {
  const reader = response.body?.getReader();
  if (!reader) return;
  const [decoder, events] = [new TextDecoder(), [] as ServerSentEvent[]];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const cancel = () => reader.cancel().catch(() => {});
  signal?.addEventListener('abort', cancel);
  try {
    signal?.throwIfAborted();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* events.splice(0);
    }
    signal?.throwIfAborted();
  } finally {
    signal?.removeEventListener('abort', cancel);
    cancel();
  }
}

/** Makes a reply's `stream`, in the default format, of the AI SDK's `UIMessageChunk`s. */
export function toAiSdkStream(chunks: AsyncIterable<object>): ReadableStream<Uint8Array> {
  const [iterator, encoder] = [chunks[Symbol.asyncIterator](), new TextEncoder()];
  return new ReadableStream<Uint8Array>(
    {
      async pull(output) {
        const { done, value } = await iterator.next();
        if (done) output.close();
        else output.enqueue(encoder.encode(`data: ${JSON.stringify(value)}\n\n`));
      },
      cancel: async () => void (await iterator.return?.()),
    },
    { highWaterMark: 0 },
  );
}
