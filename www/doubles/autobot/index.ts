// A stand-in for AutoBot's chat API. Before the fix, it never stores what the model streamed.

import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import {
  type Double,
  type DoubleOptions,
  Faults,
  type Incoming,
  listen,
  Model,
  type StoredRow,
  sendJson,
} from '../double.ts';
import { cleanOnColdRead, mergeSave, type Row, textOf } from './merge.ts';
import { Store } from './store.ts';
import { runTurn } from './turn.ts';

const FAULTS = [
  /** The write at the end of a turn fails, which the server only logs. */
  'lose-reply',
  /** The stream's connection breaks after the reply's next frame. The turn carries on. */
  'cut-stream',
  /** The stream ends on an error frame with no `end`, and nothing is stored. */
  'crash-stream',
  /** A save is acknowledged, but not written. */
  'lose-save',
  /** A save is written, but its connection breaks before the answer. */
  'lose-save-response',
  /** A read misses the cache, and so cleans the chat up. */
  'cold-read',
] as const;

export interface AutoBotOptions extends DoubleOptions {
  /** The bearer token to ask for. A single-user install asks for none. */
  token?: string;
}

export interface AutoBotDouble extends Double<(typeof FAULTS)[number]> {
  readonly store: Store;
  /** The list that each save posted. */
  readonly saves: Row[][];
  /** The body of each request that started a turn. */
  readonly turns: Record<string, unknown>[];
}

type Handler = (id: string, request: Incoming, response: ServerResponse) => unknown;

export async function startAutoBot(options: AutoBotOptions = {}): Promise<AutoBotDouble> {
  const { mode = 'before-fix', model = new Model(), port, token } = options;
  const isFixed = mode === 'after-fix';
  const faults = new Faults(FAULTS);
  const store = new Store();
  const saves: Row[][] = [];
  const turns: Record<string, unknown>[] = [];

  function load(id: string): Row[] {
    const rows = store.sessions.get(id);
    if (rows && faults.strikes('cold-read')) store.sessions.set(id, cleanOnColdRead(rows));
    return store.sessions.get(id) ?? [];
  }

  const read: Handler = (id, { url }, response) => {
    const perPage = Number(url.searchParams.get('per_page') ?? 50);
    const page = Number(url.searchParams.get('page') ?? 1);
    if (!(perPage >= 1 && perPage <= 100)) return sendJson(response, 422, { detail: 'Bad paging' });
    if (isFixed && !store.sessions.has(id)) return notFound(response, id);
    const rows = load(id);
    const data = { session_id: id, total_count: rows.length, page, per_page: perPage };
    succeed(response, { ...data, messages: rows.slice(-perPage) });
  };

  const save: Handler = (id, { body }, response) => {
    const posted: Row[] = JSON.parse(body).data?.messages ?? [];
    saves.push(posted);
    if (!faults.strikes('lose-save')) store.sessions.set(id, mergeSave(load(id), posted));
    if (faults.strikes('lose-save-response')) response.destroy();
    else succeed(response, null);
  };

  const chat: Handler = async (id, { body }, response) => {
    const turn = JSON.parse(body);
    const { message } = turn;
    if (!message) return sendJson(response, 422, { detail: 'The message is empty' });
    turns.push(turn);
    const last = load(id).at(-1);
    if (!(isFixed && last?.sender === 'user' && textOf(last) === message)) {
      store.append(id, [{ sender: 'user', text: message, messageType: 'default', metadata: null }]);
    }
    let isCut = false;
    const send = (frame: object): void => {
      if (!isCut) response.write(`data: ${JSON.stringify(frame)}\n\n`);
    };
    const request_id = randomUUID();
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
    send({ type: 'start', session_id: id, request_id });
    const { rows, answer } = await runTurn(model, message, (frame) => {
      send({ ...frame, sender: 'assistant', timestamp: new Date().toTimeString().slice(0, 8) });
      if (!isCut && faults.strikes('cut-stream')) {
        isCut = true;
        // Ending the socket, and not the response, lets what was written arrive first.
        response.write(': \n', () => response.socket?.end());
      }
    });
    if (faults.strikes('crash-stream')) {
      send({ type: 'error', content: 'Error: the workflow crashed', request_id });
      return response.end();
    }
    store.remember(id, { user: message, assistant: answer });
    if (!faults.strikes('lose-reply')) store.append(id, rowsToStore(rows, isFixed));
    send({ type: 'end', request_id });
    if (!isCut) response.end();
  };

  const routes: [RegExp, Handler][] = [
    [/^POST \/api\/chat\/sessions$/, (_, __, out) => succeed(out, { id: store.create() }, 201)],
    [/^GET \/api\/chat\/sessions\/([^/]+)$/, read],
    [/^GET \/api\/chat\/sessions\/([^/]+)\/export$/, (id, _, out) => sendJson(out, 200, load(id))],
    [
      /^DELETE \/api\/chat\/sessions\/([^/]+)$/,
      (id, _, out) => (store.delete(id) ? succeed(out, { deleted: true }) : notFound(out, id)),
    ],
    [/^POST \/api\/chats\/([^/]+)\/message$/, chat],
    [/^POST \/api\/chats\/([^/]+)\/save$/, save],
  ];

  function handle(request: Incoming, response: ServerResponse): unknown {
    if (token && request.headers.authorization !== `Bearer ${token}`) {
      return sendJson(response, 401, { detail: 'Authentication required' });
    }
    for (const [pattern, handler] of routes) {
      const match = pattern.exec(`${request.method} ${request.url.pathname}`);
      if (match) return handler(decodeURIComponent(match[1] ?? ''), request, response);
    }
    return sendJson(response, 404, { detail: 'Not Found' });
  }

  const { url, force, close } = await listen({ handle }, port);
  return {
    url,
    force,
    close,
    mode,
    model,
    faults,
    store,
    saves,
    turns,
    createThread: () => store.create(),
    deleteThread: (id) => void store.delete(id),
    rows: (id) => (store.sessions.get(id) ?? []).map(toStoredRow),
  };
}

/** Even a fixed server keeps no prose of a failed turn, and none that another row repeats. */
function rowsToStore(rows: (Row & { wasStreamed: boolean })[], isFixed: boolean): Row[] {
  const keepsProse = isFixed && rows.at(-1)?.messageType !== 'error';
  const isRepeated = (row: Row): boolean =>
    rows.some((it) => !it.wasStreamed && it.sender === 'assistant' && it.text === row.text);
  return rows
    .filter((row) => !row.wasStreamed || (keepsProse && !isRepeated(row)))
    .map(({ wasStreamed: _, ...row }) => row);
}

function toStoredRow(row: Row): StoredRow {
  return { id: String(row.id), role: row.sender as StoredRow['role'], text: textOf(row) };
}

function succeed(response: ServerResponse, data: unknown, status = 200): void {
  sendJson(response, status, { success: true, data, message: 'Done', request_id: randomUUID() });
}

function notFound(response: ServerResponse, id: string): void {
  const error = { code: 'NOT_FOUND', message: `Session ${id} not found` };
  sendJson(response, 404, { success: false, error });
}
