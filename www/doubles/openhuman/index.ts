// A stand-in for the OpenHuman core: JSON-RPC at /rpc, and Socket.IO for a turn's events.

import type { ServerResponse } from 'node:http';
import {
  type Double,
  type DoubleOptions,
  Faults,
  type Incoming,
  listen,
  Model,
  sendJson,
} from '../double.ts';
import { makeArtifact } from './artifacts.ts';
import { FAULTS, type Fault } from './faults.ts';
import { Gate } from './gate.ts';
import { type Core, createMethods } from './methods.ts';
import { serveSockets } from './sockets.ts';
import { MethodError, Store } from './store.ts';
import { Turn } from './turn.ts';
import { featuresOf, type Version } from './versions.ts';

export interface OpenHumanOptions extends DoubleOptions {
  /** Takes the place of `mode`, which can name only the two versions around the fix. */
  version?: Version;
  heartbeatMs?: number;
}

/** The routes that `force` takes are the names of RPC methods. */
export interface OpenHumanDouble extends Double<Fault> {
  /** What requests and sockets must carry. Set it to make the old one invalid. */
  token: string;
  readonly store: Store;
  /** The calls of `shell` and `request_plan_review` that wait for the user. */
  readonly gate: Gate;
  /** The methods that have been called over HTTP, in order. */
  readonly calls: { method: string; params: unknown }[];
  /** Starts a turn on the core's own behalf, as a background subagent's result does. */
  startSystemTurn(threadId: string): void;
  /** Makes an artifact as background work does: after its turn has ended, or for none. */
  makeArtifact(threadId: string, title: string, requestId?: string): void;
  /** Resolves once no turn is running. */
  idle(): Promise<void>;
  dropSockets(): void;
  /** Ends all turns without a word, and cuts all sockets. */
  restart(): void;
  /** How many sockets are in the thread's room. */
  listeners(threadId: string): number;
}

export async function startOpenHuman(options: OpenHumanOptions = {}): Promise<OpenHumanDouble> {
  const { model = new Model(), heartbeatMs = 20_000 } = options;
  const has = featuresOf(options.version ?? options.mode ?? 'before-fix');
  const faults = new Faults(FAULTS);
  const store = new Store(has);
  const publish: Core['publish'] = (payload) => sockets.publish(payload);
  const dropSockets = () => sockets.drop();
  const gate = new Gate(has, publish);
  const parts = { has, model, faults, store, gate };
  const core: Core = { ...parts, heartbeatMs, publish, dropSockets, turns: [] };
  const methods = createMethods(core);

  async function invoke(name: string, params: unknown): Promise<object> {
    try {
      const method = methods.get(name);
      if (!method) throw new MethodError(`unknown method: ${name}`);
      return { result: await method(params, name) };
    } catch (error) {
      if (!(error instanceof MethodError)) throw error;
      return { error: { code: -32000, message: error.message, data: error.data } };
    }
  }

  async function handle(request: Incoming, response: ServerResponse): Promise<unknown> {
    if (request.method !== 'POST' || request.url.pathname !== '/rpc') {
      return sendJson(response, 404, { ok: false, error: 'not_found' });
    }
    if (request.headers.authorization !== `Bearer ${double.token}`) {
      const message = 'Missing or invalid Authorization header.';
      return sendJson(response, 401, { ok: false, error: 'unauthorized', message });
    }
    const call = parseCall(request);
    if (!call) return response.writeHead(400).end('Failed to parse the request body as JSON');
    double.calls.push({ method: call.method, params: call.params });
    const outcome = await invoke(call.method, call.params);
    const isCut = call.method.endsWith('web_chat') && faults.strikes('start-response-lost');
    if (isCut) return response.destroy();
    sendJson(response, 200, { jsonrpc: '2.0', id: call.id, ...outcome });
  }

  const routeOf = (request: Incoming) => parseCall(request)?.method ?? request.url.pathname;
  const listener = await listen({ handle, routeOf }, options.port);
  const isToken = (token: unknown) => token === double.token;
  const sockets = serveSockets(listener.server, { has, gate, faults, isToken, invoke });

  const double: OpenHumanDouble = {
    url: listener.url,
    token: 'double-token',
    mode: has('storesReplies') ? 'after-fix' : 'before-fix',
    model,
    faults,
    store,
    gate,
    calls: [],
    force: listener.force,
    createThread: () => store.create(),
    deleteThread: (threadId) => void store.delete(threadId),
    rows: (threadId) =>
      store.list(threadId).map(({ id, sender, content }) => {
        return { id, role: sender === 'user' ? 'user' : 'assistant', text: content };
      }),
    startSystemTurn(threadId) {
      core.turns.push(new Turn(core, 'system', threadId, 'A background task has finished.'));
    },
    makeArtifact: (threadId, title, requestId) =>
      makeArtifact(core, { clientId: 'gone', threadId, requestId }, title),
    idle: async () => void (await Promise.all(core.turns.map((turn) => turn.ended))),
    dropSockets,
    restart() {
      sockets.drop();
      for (const turn of core.turns) turn.kill();
    },
    listeners: sockets.listeners,
    async close() {
      double.restart();
      sockets.close();
      await listener.close();
    },
  };
  return double;
}

function parseCall({ body }: Incoming): { id: unknown; method: string; params: unknown } | null {
  try {
    const call = JSON.parse(body);
    return typeof call.method === 'string' ? call : null;
  } catch {
    return null;
  }
}
