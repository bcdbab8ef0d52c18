// One thread's routes on a LangGraph server.

import { ChatError } from '../../core/errors.js';
import { type Fields, fieldsOf, listOf } from '../../core/history/parts.js';
import { label, type Outgoing, route, send } from '../http/request.js';
import { readJson } from '../http/response.js';
import { readServerSentEvents, type ServerSentEvent } from '../toolkit/streams.js';
import type { LangGraphBackendOptions } from './options.js';

/** Each checkpoint of a page holds the whole thread. */
const CHECKPOINTS_IN_A_PAGE = 20;

/** The thread as it was after one step of the graph. */
export interface State {
  messages: Fields[];
  interrupts: Fields[];
  /** The node that was to run next, if the run did not get to its end. */
  next: unknown;
  checkpointId: unknown;
  parentId: unknown;
}

export interface Run {
  run_id: string;
  status: 'pending' | 'running' | 'success' | 'interrupted' | 'error' | 'timeout';
  metadata?: { turnId?: string; continues?: boolean };
}

export type Events = AsyncIterable<ServerSentEvent>;

export const isRunning = ({ status }: Run): boolean => status === 'pending' || status === 'running';

export class ThreadApi {
  constructor(
    readonly options: LangGraphBackendOptions,
    readonly request: { threadId: string; signal: AbortSignal; headers?: HeadersInit | undefined },
  ) {}

  async state(): Promise<State> {
    return toState(await orIfAbsent(this.#json('GET', ['state']), {}));
  }

  /** The last state before `from` that lacks this message. Other branches are passed over. */
  async stateWithout(messageId: string, from: State): Promise<State> {
    let [state, before]: [State, unknown] = [from, undefined];
    const has = () => state.messages.some(({ id }) => id === messageId);
    while (has()) {
      const query = { limit: CHECKPOINTS_IN_A_PAGE, before };
      const page = listOf(await this.#json('POST', ['history'], query)).map(toState);
      if (!page[0] || !state.parentId) {
        throw new ChatError('permanent', 'LangGraph has no checkpoint from before this prompt.');
      }
      for (const older of page) if (has() && older.checkpointId === state.parentId) state = older;
      before = { configurable: { checkpoint_id: page.at(-1)?.checkpointId } };
    }
    return state;
  }

  addMessages(messages: Fields[], asNode: unknown): Promise<unknown> {
    return this.#json('POST', ['state'], { values: { messages }, as_node: asNode });
  }

  /** Not aborted with the request, since a stop needs the answer, which names the run. */
  async startRun(json: object): Promise<{ runId: string | undefined; events: Events }> {
    const outgoing = this.#outgoing('POST', ['runs', 'stream'], json);
    const response = await send(this.options, { ...outgoing, signal: undefined });
    const runId = /\/runs\/([^/?]+)/.exec(response.headers.get('content-location') ?? '')?.[1];
    return { runId, events: readServerSentEvents(response, this.request.signal) };
  }

  /** Without the header, the stream has only what is still to come. */
  async replayRun(runId: string): Promise<Events> {
    const outgoing = this.#outgoing('GET', ['runs', runId, 'stream']);
    const response = await send(this.options, { ...outgoing, headers: { 'last-event-id': '-1' } });
    return withoutRepeats(readServerSentEvents(response, this.request.signal));
  }

  async run(runId: string): Promise<Run> {
    return (await this.#json('GET', ['runs', runId])) as Run;
  }

  /** Those that have yet to end, the oldest first. */
  async runningRuns(): Promise<Run[]> {
    const runs = listOf(await orIfAbsent(this.#json('GET', ['runs']), []));
    return (runs as unknown as Run[]).filter(isRunning).reverse();
  }

  cancelRun(runId: string): Promise<unknown> {
    const outgoing = this.#outgoing('POST', ['runs', runId, 'cancel']);
    const url = route(outgoing.url, [], { wait: 1 });
    return orIfAbsent(send(this.options, { ...outgoing, url }), undefined);
  }

  delete(): Promise<unknown> {
    return orIfAbsent(send(this.options, this.#outgoing('DELETE', [])), undefined);
  }

  #outgoing(method: Outgoing['method'], path: string[], json?: object): Outgoing {
    const { threadId, signal, headers } = this.request;
    const url = route(String(this.options.baseUrl), ['threads', threadId, ...path]);
    return { method, url, json, signal, headers };
  }

  async #json(method: Outgoing['method'], path: string[], json?: object): Promise<unknown> {
    const outgoing = this.#outgoing(method, path, json);
    return readJson(label(outgoing), await send(this.options, outgoing));
  }
}

/**
 * An event that comes while the server replays the earlier ones is sent twice. Its id does not tell
 * it from others, since `langgraph dev` gives one id to all the events of a millisecond.
 */
async function* withoutRepeats(events: Events): Events {
  const seen = new Set<string>();
  for await (const event of events) {
    const key = `${event.id}\n${event.data}`;
    if (!event.id || !seen.has(key)) yield event;
    seen.add(key);
  }
}

/** A thread is a 404 until its first run, and so is the cancelling of a run that has ended. */
function orIfAbsent<T>(answer: Promise<T>, fallback: T): Promise<T> {
  return answer.catch((error: ChatError) =>
    error.status === 404 ? fallback : Promise.reject(error),
  );
}

function toState(json: unknown): State {
  const { values, tasks, next, checkpoint, parent_checkpoint: parent } = fieldsOf(json);
  return {
    messages: listOf(fieldsOf(values).messages),
    interrupts: listOf(tasks).flatMap((task) => listOf(task.interrupts)),
    next: Array.isArray(next) ? next[0] : undefined,
    checkpointId: fieldsOf(checkpoint).checkpoint_id,
    parentId: fieldsOf(parent).checkpoint_id,
  };
}
