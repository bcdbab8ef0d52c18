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
import { crashed, created, deleted, listed, notFound, saved } from './answers.ts';
import { cleanOnColdRead, mergeSave, type Row, textOf } from './merge.ts';
import type { Emit } from './pass.ts';
import { answerIn, rowsToStore } from './rows.ts';
import { Store } from './store.ts';
import { runSlashCommand, runTurn, type TurnRecord } from './turn.ts';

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
  /** Self-reflection rejects a reply that has been streamed, and the model makes another. */
  'reject-draft',
] as const;

export interface AutoBotOptions extends DoubleOptions {
  /** With `'after-fix'`: thoughts get rows of their own, and the answer is sent again at the end. */
  isLater?: boolean;
  /** The bearer token to ask for. A single-user install asks for none. */
  token?: string;
  /** How many of a reply's frames are safe from `'cut-stream'`. None by default. */
  framesBeforeCut?: number;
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
  const { mode = 'before-fix', model = new Model(), port, token, framesBeforeCut = 0 } = options;
  const isFixed = mode === 'after-fix';
  const version = isFixed && options.isLater ? 'later' : mode;
  const faults = new Faults(FAULTS);
  const store = new Store(version === 'later');
  const saves: Row[][] = [];
  const turns: Record<string, unknown>[] = [];

  function load(id: string): Row[] {
    const rows = store.sessions.get(id);
    if (rows && faults.strikes('cold-read')) store.sessions.set(id, cleanOnColdRead(rows));
    return store.sessions.get(id) ?? [];
  }

  function persist(id: string, prompt: string, record: TurnRecord, emit: Emit): void {
    if (record.failure === 'broken' && !isFixed) return void store.broken.add(id);
    const outputs = record.passes.map(({ output }) => output).filter(Boolean);
    store.remember(id, { user: prompt, assistant: outputs.join('\n\n') });
    const rows = rowsToStore(record, version);
    if (!faults.strikes('lose-reply')) store.append(id, rows);
    const answer = version === 'later' ? answerIn(rows) : undefined;
    if (answer?.id) {
      const metadata = {
        ...(answer.metadata as object),
        citations: answer.sources,
        message_id: answer.id,
      };
      emit({ id: answer.id, type: 'response', content: textOf(answer), metadata });
    }
  }

  const create: Handler = (_, { body }, response) =>
    created(response, store.create(), JSON.parse(body || '{}').title ?? 'New Chat');

  const remove: Handler = (id, _, response) => {
    if (store.delete(id)) return deleted(response, id);
    return isFixed ? notFound(response, id) : crashed(response);
  };

  const read: Handler = (id, { url }, response) => {
    const perPage = Number(url.searchParams.get('per_page') ?? 50);
    const page = Number(url.searchParams.get('page') ?? 1);
    if (page < 1 || perPage < 1 || perPage > 100) return crashed(response);
    if (isFixed && !store.sessions.has(id)) return notFound(response, id);
    const rows = load(id);
    const data = { session_id: id, total_count: rows.length, page, per_page: perPage };
    listed(response, { ...data, messages: rows.slice(-perPage) });
  };

  const save: Handler = (id, { body }, response) => {
    const posted: Row[] = JSON.parse(body).data?.messages ?? [];
    saves.push(posted);
    if (!faults.strikes('lose-save')) store.sessions.set(id, mergeSave(load(id), posted));
    if (faults.strikes('lose-save-response')) response.destroy();
    else saved(response);
  };

  const chat: Handler = async (id, { body }, response) => {
    const turn = JSON.parse(body);
    const { message } = turn;
    if (!message) return crashed(response);
    turns.push(turn);
    const last = load(id).at(-1);
    if (!(isFixed && last?.sender === 'user' && textOf(last) === message)) {
      store.append(id, [{ sender: 'user', text: message, messageType: 'default', metadata: null }]);
    }
    let isCut = false;
    let frames = 0;
    const send = (frame: object): void => {
      if (!isCut) response.write(`data: ${JSON.stringify(frame)}\n\n`);
    };
    const request_id = randomUUID();
    response.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache',
    });
    send({ type: 'start', session_id: id, request_id });
    const emit: Emit = (frame) => {
      send({ ...frame, sender: 'assistant', timestamp: new Date().toTimeString().slice(0, 8) });
      frames += 1;
      if (!isCut && frames > framesBeforeCut && faults.strikes('cut-stream')) {
        isCut = true;
        // Ending the socket, and not the response, lets what was written arrive first.
        response.write(': \n', () => response.socket?.end());
      }
    };
    if (store.broken.has(id)) {
      // The workflow skips every step, and says nothing.
    } else if (message.startsWith('/')) {
      store.append(id, [runSlashCommand(emit)]);
    } else {
      const record = await runTurn(model, message, emit, () => faults.strikes('reject-draft'));
      if (faults.strikes('crash-stream')) {
        send({ type: 'error', content: 'Error: the workflow crashed', request_id });
        return response.end();
      }
      persist(id, message, record, emit);
    }
    send({ type: 'end', request_id });
    if (!isCut) response.end();
  };

  const routes: [RegExp, Handler][] = [
    [/^POST \/api\/chat\/sessions$/, create],
    [/^GET \/api\/chat\/sessions\/([^/]+)$/, read],
    [/^GET \/api\/chat\/sessions\/([^/]+)\/export$/, (id, _, out) => sendJson(out, 200, load(id))],
    [/^DELETE \/api\/chat\/sessions\/([^/]+)$/, remove],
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

function toStoredRow(row: Row): StoredRow {
  return { id: String(row.id), role: row.sender as StoredRow['role'], text: textOf(row) };
}
