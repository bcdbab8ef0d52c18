import {
  convertToModelMessages,
  createUIMessageStreamResponse,
  generateId,
  streamText,
  toUIMessageStream,
  UI_MESSAGE_STREAM_HEADERS,
  type UIMessage,
} from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { Hono } from 'hono';
import { createResumableStreamContext } from 'resumable-stream/generic';
import type { Model } from '../model.ts';
import { Store } from '../store.ts';
import { memoryPubSub } from './pub-sub.ts';
import type { ChatServer } from './server.ts';

const USAGE = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

function provider(model: Model, prompt: string): MockLanguageModelV4 {
  async function* parts() {
    yield { type: 'text-start', id: '0' } as const;
    for await (const delta of model.write(prompt)) {
      yield { type: 'text-delta', id: '0', delta } as const;
    }
    if (model.fault === 'stops short') return;
    yield { type: 'text-end', id: '0' } as const;
    yield { type: 'finish', finishReason: { unified: 'stop', raw: 'stop' }, usage: USAGE } as const;
  }
  return new MockLanguageModelV4({
    async doStream() {
      if (model.fault === 'fails') throw new Error('The model is overloaded.');
      return { stream: streamOf(parts()) };
    },
  });
}

function streamOf<T>(source: AsyncIterator<T>): ReadableStream<T> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await source.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

function newStreams() {
  const pubSub = memoryPubSub();
  return createResumableStreamContext({ waitUntil: null, publisher: pubSub, subscriber: pubSub });
}

/** Follows the AI SDK's guide to resuming streams. replykeep is run against it too. */
export function aiSdkServer(model: Model, api: string): ChatServer {
  const store = new Store<UIMessage>();
  const app = new Hono().basePath(api);
  let streams = newStreams();
  let activeStreamId: string | undefined;

  // The guide does not await its saves, so a failure reaches only the server's log.
  function save(messages: UIMessage[]): void {
    store.save(messages).then(
      () => {
        activeStreamId = undefined;
      },
      () => {},
    );
  }

  app.post('/', async (c) => {
    const { message } = await c.req.json<{ message: UIMessage }>();
    const stored = store.load();
    // A regeneration posts a prompt that is stored, and replaces what follows it.
    const known = stored.findIndex(({ id }) => id === message.id);
    const messages = [...(known < 0 ? stored : stored.slice(0, known)), message];
    save(messages);
    const prompt = message.parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
    const { stream } = streamText({
      model: provider(model, prompt),
      messages: await convertToModelMessages(messages),
      onError() {},
    });
    return createUIMessageStreamResponse({
      stream: toUIMessageStream({
        stream,
        originalMessages: messages,
        generateMessageId: generateId,
        onEnd: (end) => save(end.messages),
      }),
      async consumeSseStream(sse) {
        const id = generateId();
        await streams.createNewResumableStream(id, () => sse.stream);
        activeStreamId = id;
      },
    });
  });

  app.get('/:thread/stream', async (c) => {
    const stream = activeStreamId && (await streams.resumeExistingStream(activeStreamId));
    if (!stream) return c.body(null, 204);
    const body = stream.pipeThrough(new TextEncoderStream());
    return new Response(body, { headers: UI_MESSAGE_STREAM_HEADERS });
  });

  app.get('/:thread/messages', () => Response.json(store.load()));

  // Only replykeep with `savedBy: 'both'` calls this.
  app.put('/:thread/messages/:id', async (c) => {
    const row = await c.req.json<UIMessage>();
    const rows = store.load();
    const indexOf = (id?: string): number => rows.findIndex((it) => it.id === id);
    const [own, before] = [indexOf(row.id), indexOf(c.req.query('after'))];
    if (own >= 0) rows[own] = row;
    else rows.splice(before < 0 ? rows.length : before + 1, 0, row);
    await store.save(rows);
    return c.body(null, 204);
  });

  return {
    store,
    answer: app.fetch,
    restart() {
      streams = newStreams();
    },
  };
}
