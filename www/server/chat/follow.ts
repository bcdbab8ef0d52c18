import type { UIMessageChunk } from 'ai';
import type { Surroundings } from './run.ts';

/** The stream of a turn that has ended, or runs elsewhere: from the relay, or else checkpoints. */
export function follow(key: string, around: Surroundings): ReadableStream<UIMessageChunk> {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, around.closing]);
  return new ReadableStream({
    // It does not wait for its reader: one that neither reads nor cancels would hold a connection.
    async start(controller) {
      try {
        for await (const chunk of chunksOf(key, around, signal)) controller.enqueue(chunk);
        controller.close();
      } finally {
        over.abort();
      }
    },
    cancel: () => over.abort(),
  });
}

async function* chunksOf(
  key: string,
  { ledger, relay, checkpointMs }: Surroundings,
  signal: AbortSignal,
): AsyncGenerator<UIMessageChunk> {
  let { chunks, hasEnded } = await ledger.read(key, 0);
  yield* chunks;
  if (hasEnded || signal.aborted) return;
  const readFrom = relay.tail(key, signal);
  for (let next = chunks.length; !hasEnded; next += chunks.length) {
    chunks = await readFrom(next, checkpointMs);
    if (signal.aborted) return;
    hasEnded = chunks.some(({ type }) => type === 'finish' || type === 'abort');
    if (chunks.length === 0) {
      // While the database is away, the relay may still bring more.
      ({ chunks, hasEnded } = await ledger.read(key, next).catch(() => ({ chunks, hasEnded })));
    }
    yield* chunks;
  }
}
