// What a transport gives, as the `Response` that a route would have given.

import { type ChatTransport, DefaultChatTransport, type UIMessage } from 'ai';

type Transport = ChatTransport<UIMessage>;
type Chunks = ReadableStream<object>;
type Call = (transport: Transport) => Promise<Chunks | null>;

export async function responseTo(call: Call, transport: Transport): Promise<Response> {
  // A subclass may read another protocol.
  if (Object.getPrototypeOf(transport) === DefaultChatTransport.prototype) {
    return rawResponseTo(call, transport);
  }
  const chunks = await call(transport);
  return chunks ? new Response(toEvents(chunks)) : new Response(null, { status: 204 });
}

/**
 * The SDK's own transport hides a response's end marker and, before version 7, its status. So a
 * copy of it makes the request, and is given an empty body to read.
 */
async function rawResponseTo(call: Call, transport: Transport): Promise<Response> {
  const options = { ...transport } as { fetch?: typeof fetch };
  const ownFetch = options.fetch ?? fetch;
  let response: Response | undefined;
  const keep: typeof fetch = async (url, init) => {
    response = await ownFetch(url, init);
    return new Response('');
  };
  await call(new DefaultChatTransport({ ...options, fetch: keep }));
  return response as Response;
}

/** It pulls, because a pipe discards what it holds when the connection breaks. */
function toEvents(chunks: Chunks): ReadableStream<Uint8Array> {
  const [reader, encoder] = [chunks.getReader(), new TextEncoder()];
  return new ReadableStream(
    {
      async pull(output) {
        const { done, value } = await reader.read();
        if (done) output.close();
        else output.enqueue(encoder.encode(`data: ${JSON.stringify(value)}\n\n`));
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
}
