import type { ReplyEvent } from '../generated/types.js';

/** Plain text has no end marker. A body that closes is whole, and one that breaks gives no `finish`. */
export function textEvents(bytes: ReadableStream<Uint8Array>): ReadableStream<ReplyEvent> {
  const [reader, decoder] = [bytes.getReader(), new TextDecoder()];
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read();
      controller.enqueue({ type: 'text-delta', delta: decoder.decode(value, { stream: !done }) });
      if (!done) return;
      controller.enqueue({ type: 'finish' });
      controller.close();
    },
    cancel: () => reader.cancel(),
  });
}
