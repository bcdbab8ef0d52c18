import {
  type AnyTextAdapter,
  type ChatMiddleware,
  chat,
  chatParamsFromRequest,
  type ModelMessage,
  memoryStream,
  modelMessagesToUIMessages,
  resumeServerSentEventsResponse,
  type TextOptions,
  toServerSentEventsResponse,
} from '@tanstack/ai';
import type { Model } from '../model.ts';
import { Store } from '../store.ts';
import type { ChatServer } from './server.ts';

function provider(model: Model): AnyTextAdapter {
  async function* chatStream({ messages, runId, threadId }: TextOptions) {
    const messageId = crypto.randomUUID();
    yield { type: 'RUN_STARTED', runId, threadId };
    if (model.fault === 'fails') {
      yield { type: 'RUN_ERROR', runId, threadId, message: 'The model is overloaded.' };
      return;
    }
    yield { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' };
    for await (const delta of model.write(String(messages.at(-1)?.content))) {
      yield { type: 'TEXT_MESSAGE_CONTENT', messageId, delta };
    }
    if (model.fault === 'stops short') return;
    yield { type: 'TEXT_MESSAGE_END', messageId };
    yield { type: 'RUN_FINISHED', runId, threadId, finishReason: 'stop' };
  }
  return { kind: 'text', name: 'script', model: 'script', chatStream } as unknown as AnyTextAdapter;
}

/** Stored rows stay up to the last that the request also has, and the request's new ones follow. */
function merge(stored: ModelMessage[], posted: ModelMessage[]): ModelMessage[] {
  const isIn = (rows: ModelMessage[], { id }: ModelMessage) => rows.some((it) => it.id === id);
  const last = stored.findLastIndex((row) => isIn(posted, row));
  const kept = last < 0 ? stored : stored.slice(0, last + 1);
  return [...kept, ...posted.filter((row) => !isIn(kept, row))];
}

/** Stands in for `withPersistence`, since we could not install `@tanstack/ai-persistence`. */
function persistence(store: Store<ModelMessage>, running: Set<string>): ChatMiddleware {
  return {
    name: 'persistence',
    onConfig: ({ phase }, { messages }) =>
      phase === 'init' ? { messages: merge(store.load(), messages) } : undefined,
    onStart({ runId, messages }) {
      running.add(runId);
      return store.save([...messages]);
    },
    onFinish: ({ runId, messages }) =>
      store.save([...messages]).finally(() => running.delete(runId)),
    onError: ({ runId }) => void running.delete(runId),
    onAbort: ({ runId }) => void running.delete(runId),
  };
}

/** Follows TanStack AI's guides to resumable streams and to persistence. */
export function tanstackServer(model: Model): ChatServer {
  const store = new Store<ModelMessage>();
  const running = new Set<string>();
  let lost: string[] = [];

  async function post(request: Request): Promise<Response> {
    const adapter = memoryStream(request);
    const { messages, threadId, runId } = await chatParamsFromRequest(request);
    const middleware = [persistence(store, running)];
    const options = { messages, threadId, runId, middleware, debug: false };
    const stream = chat({ adapter: provider(model), ...options });
    return toServerSentEventsResponse(stream, { durability: { adapter }, debug: false });
  }

  function get({ url, headers }: Request): Response {
    // `memoryStream` has one log for the whole process, so a lost run is looked up by another name.
    const renamed = lost.reduce((text, runId) => text.replace(runId, `lost-${runId}`), url);
    const adapter = memoryStream(new Request(renamed, { headers }));
    if (adapter.resumeFrom() !== null)
      return resumeServerSentEventsResponse({ adapter, debug: false });
    const runId = [...running].at(-1);
    const messages = modelMessagesToUIMessages(store.load());
    return Response.json({ messages, activeRun: runId ? { runId } : null, interrupts: null });
  }

  return {
    store,
    answer: (request) => (request.method === 'POST' ? post(request) : get(request)),
    restart() {
      lost = [...running];
      running.clear();
    },
  };
}
