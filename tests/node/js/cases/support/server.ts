// A double of a chat server with the routes of docs/http.md, as a `fetch`. It opens no socket.
// It keeps that contract until it is given a habit, which a test may also change as it goes.

import { httpBackend } from '../../../../../js/index.ts';
import { textsOf } from './messages.ts';
import { startTurn } from './turn.ts';
import { status } from './wire.ts';

export const STORES = ['server', 'both', 'client'];
export const EVERY_SAVED_BY = [...STORES, 'device'];

/** The rows that a read asks for, and whether there are older ones. */
export function pageOf(rows, { limit, before }) {
  const end = rows.findIndex(({ id }) => id === before);
  const older = end < 0 ? rows : rows.slice(0, end);
  return { messages: older.slice(-limit), hasOlder: older.length > limit };
}

const HABITS = {
  /** Under 'server' and 'both' a turn stores its messages. */
  savedBy: 'server',
  /** The thread becomes the posted messages and the reply. */
  wholesale: false,
  /** The store names every row itself, and the stream names none. */
  ownIds: false,
  /** A message's id is the whole key, so saving it in one thread takes it out of another. */
  keyedByIdAlone: false,
  /** A reply that was stopped or failed is stored too, with no mark. */
  keepsFragments: false,
  /** Gives the row, or the rows, that a message is stored as. */
  keep: (message) => message,
  /** Gives the answer to a read: a body or a Response. */
  page: pageOf,
};

const ROUTES = {
  'POST ': 'start',
  'GET stream': 'resume',
  'POST stop': 'stop',
  'GET messages': 'load',
  'PUT messages': 'save',
  'DELETE messages': 'deleteRow',
  'DELETE ': 'deleteThread',
};

/** `rows` are those of the thread 't1'. `replies` are scripts, and 'Reply 1' and so on follow. */
export function fakeServer({ rows: first = [], replies = [], ...habits } = {}) {
  const threads = new Map([['t1', structuredClone(first)]]);
  const [turns, requests, scripts] = [new Map(), [], [...replies]];
  const rows = (thread = 't1') => threads.get(thread) ?? threads.set(thread, []).get(thread);
  const indexOf = (thread, id) => rows(thread).findIndex((row) => row.id === id);
  let [turnCount, rowCount] = [0, 0];

  function remove(thread, id) {
    if (indexOf(thread, id) >= 0) rows(thread).splice(indexOf(thread, id), 1);
  }

  function cutFrom(thread, id, offset = 0) {
    if (indexOf(thread, id) >= 0) rows(thread).length = indexOf(thread, id) + offset;
  }

  function put(thread, message, after = undefined) {
    for (const row of [server.keep(structuredClone(message))].flat()) {
      for (const other of threads.keys()) {
        if (server.keyedByIdAlone && other !== thread) remove(other, row.id);
      }
      if (server.ownIds) rows(thread).push({ ...row, id: `row-${++rowCount}` });
      else if (indexOf(thread, row.id) >= 0) rows(thread)[indexOf(thread, row.id)] = row;
      else rows(thread).splice(indexOf(thread, after) + 1 || rows(thread).length, 0, row);
    }
  }

  const usual = {
    start(request) {
      const { id: thread, messages, trigger, messageId } = request.body;
      const [id, script] = [`r${++turnCount}`, scripts.shift() ?? [`Reply ${turnCount}`]];
      const stores = ['server', 'both'].includes(server.savedBy);
      const [prompt, isAgain] = [messages.at(-1), trigger === 'regenerate-message'];
      if (stores && !server.wholesale && !isAgain) {
        cutFrom(thread, messageId);
        put(thread, prompt);
      }
      const turn = startTurn(server.ownIds ? undefined : id, script, (parts, isWhole) => {
        if (!stores || !(isWhole || server.keepsFragments)) return;
        if (server.wholesale) threads.set(thread, messages.slice());
        else if (isAgain) cutFrom(thread, prompt.id, 1);
        put(thread, { id, role: 'assistant', parts });
      });
      turns.set(thread, turn);
      return turn.join(request);
    },
    resume(request) {
      const turn = turns.get(request.thread);
      return turn?.isRunning() ? turn.join(request) : status(204);
    },
    stop: ({ thread }) => turns.get(thread)?.stop(),
    load: ({ thread, limit, before }) => server.page(rows(thread), { limit, before }),
    save: ({ thread, body, after }) => put(thread, body, after),
    deleteRow: ({ thread, rowId }) => remove(thread, rowId),
    deleteThread: ({ thread }) => void threads.delete(thread),
  };

  /** Notes a request, and answers it unless the client gives up first. */
  function receive(route, fields) {
    const request = { ...fields, route, time: Date.now() };
    requests.push(request);
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        request.wasAborted = true;
        reject(new DOMException('The request was aborted.', 'AbortError'));
      };
      request.signal?.addEventListener('abort', giveUp);
      (async () => server.on[route](request))()
        .finally(() => request.signal?.removeEventListener('abort', giveUp))
        .then(resolve, reject);
    });
  }

  async function fetch(url, { method, body, headers, signal }) {
    const { pathname, searchParams } = new URL(url, 'http://server.invalid');
    const [thread, kind = '', rowId] = pathname.split('/').slice(3).map(decodeURIComponent);
    const { limit, before, after } = Object.fromEntries(searchParams);
    const fields = { thread, rowId, limit: Number(limit), before, after, headers, signal };
    const route = ROUTES[`${method} ${kind}`];
    if (!route) return status(405);
    const answer = await receive(route, { ...fields, body: body && JSON.parse(body) });
    if (answer instanceof Response) return answer;
    return answer === undefined ? status(204) : Response.json(answer);
  }

  const server = {
    ...HABITS,
    ...habits,
    usual,
    /** How each route answers. Replace one for a fault. */
    on: { ...usual },
    /** Answers the next request to `route` with `answer`, and later ones as before. */
    once(route, answer) {
      const before = server.on[route];
      server.on[route] = (request) => {
        server.on[route] = before;
        return answer(request);
      };
    },
    fetch,
    backend: (options = {}) => httpBackend({ fetch, savedBy: server.savedBy, ...options }),
    /** Two routes as an app's own functions. */
    loadMessages: ({ threadId, ...rest }) => receive('load', { thread: threadId, ...rest }),
    saveMessage: ({ threadId, message, signal }) =>
      receive('save', { thread: threadId, body: message, signal }),
    rows,
    put,
    texts: (thread = 't1') => textsOf(rows(thread)),
    got: (route) => requests.filter((request) => request.route === route),
    /** The texts that each turn's request carried. */
    posted: () => server.got('start').map(({ body }) => textsOf(body.messages)),
  };
  return server;
}
