// Small servers on loopback. The sound one shares no code with the example server.

import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const ROUTES = {
  'POST ': 'start',
  'GET /*/stream': 'resume',
  'POST /*/stop': 'stop',
  'GET /*/messages': 'load',
  'PUT /*/messages/*': 'save',
  'DELETE /*/messages/*': 'deleteRow',
  'DELETE /*': 'deleteThread',
};

export const WORD_MS = 40;
export const TOOL_PROMPT = 'What is the weather?';
/** Options for replies that come in one chunk, and differ from turn to turn. */
export const AT_ONCE = { words: 0, chunk: 'Reply # of many.' };
export const frame = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;
export const hang = () => {};
export const status = (code, body?) => (call) => call.answer(code, body);

export function page(code) {
  return ({ response }) => {
    response.writeHead(code, { 'content-type': 'text/html' });
    response.end('<!doctype html><title>My app</title>');
  };
}

export function openStream(response, ...chunks) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(chunks.map(frame).join('') || ':\n\n');
  return response;
}

/** Serves `routes` under /api/chat. `other`, or a 404, answers for the rest. */
export async function serve(t, routes) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const url = new URL(request.url, 'http://127.0.0.1');
    const [, thread, , rowId] = url.pathname.slice('/api/chat'.length).split('/');
    const path = url.pathname
      .replace('/api/chat', '')
      .replace(/\/(?!stream|stop|messages)[^/]+/g, '/*');
    const route = ROUTES[`${method} ${path}`];
    const body = headers['content-type'] ? await json(request).catch(() => ({})) : undefined;
    const answer = (code, value?) => response.writeHead(code).end(JSON.stringify(value));
    const call = { route, method, url, headers, thread: thread ?? body?.id, rowId, body };
    requests.push(call);
    await (routes[route] ?? routes.other ?? status(404))({ ...call, response, answer });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, api: `http://${host}/api/chat`, requests };
}

/** A server that keeps the contract. Tests replace its `routes` and `hooks` to give it habits. */
export async function soundServer(t, { words = 40, chunk = '' } = {}) {
  const threads = new Map();
  const tombstones = new Set();
  const turns = [];
  const rows = (thread) => threads.get(thread) ?? [];
  const keep = (thread, isKept) => threads.set(thread, rows(thread).filter(isKept));

  function put(thread, row) {
    const all = rows(thread);
    const index = all.findIndex(({ id }) => id === row.id);
    threads.set(thread, index < 0 ? [...all, row] : all.with(index, row));
  }

  function store({ thread, isRegeneration }, row) {
    if (isRegeneration) keep(thread, ({ role }) => role !== 'assistant');
    put(thread, row);
  }

  function cut(thread, promptId) {
    const index = rows(thread).findIndex(({ id }) => String(id) === promptId);
    if (index >= 0) keep(thread, (_, at) => at < index);
  }

  const hooks = {
    onEdit: cut,
    storePrompt: put,
    storeReply: store,
    onStopped: (_turn, _row) => {},
    onDisconnect: (_turn) => {},
  };

  async function generate(turn) {
    const emit = (...chunks) => {
      turn.sent += chunks.map(frame).join('');
      turn.events.emit('data', chunks.map(frame).join(''));
    };
    const text = chunk.replace('#', turn.number);
    const row = { id: randomUUID(), role: 'assistant', parts: [{ type: 'text', text }] };
    emit({ type: 'start', messageId: row.id });
    const [prose] = row.parts;
    if (turn.prompt === TOOL_PROMPT) {
      const call = { toolCallId: randomUUID(), input: { city: 'Oslo' } };
      row.parts.unshift(
        { type: 'text', text: 'Let me look. ' },
        { type: 'tool-weather', ...call, state: 'output-available', output: 'Rain' },
      );
      emit(
        { type: 'text-start', id: 'before' },
        { type: 'text-delta', id: 'before', delta: 'Let me look. ' },
        { type: 'text-end', id: 'before' },
        { type: 'tool-input-available', toolName: 'weather', ...call },
        { type: 'tool-output-available', toolCallId: call.toolCallId, output: 'Rain' },
      );
    }
    emit({ type: 'text-start', id: '0' });
    // It obeys a prompt that asks for little.
    const [, asked] = /^Reply with only (.*)/.exec(turn.prompt) ?? [];
    if (asked) {
      prose.text += `${turn.number}: ${asked}`;
      emit({ type: 'text-delta', id: '0', delta: prose.text });
    } else if (chunk) emit({ type: 'text-delta', id: '0', delta: text });
    for (let word = 0; word < words && !asked && !turn.isStopped; word++) {
      await sleep(WORD_MS);
      const delta = `${turn.number}.${word} `;
      prose.text += delta;
      emit({ type: 'text-delta', id: '0', delta });
    }
    (turn.isStopped ? hooks.onStopped : hooks.storeReply)(turn, row);
    emit({ type: 'text-end', id: '0' }, { type: turn.isStopped ? 'abort' : 'finish' });
    turn.isRunning = false;
    turn.events.emit('end');
  }

  function follow(turn, response) {
    openStream(response).write(turn.sent);
    if (!turn.isRunning) return response.end();
    turn.events.on('data', (data) => response.write(data)).on('end', () => response.end());
    response.on('close', () => turn.isRunning && hooks.onDisconnect(turn));
  }

  const running = (thread) => turns.findLast((turn) => turn.thread === thread && turn.isRunning);

  const routes = {
    start({ thread, body: { turnId, trigger, messages, messageId }, response }) {
      const known = turns.find((turn) => turnId && turn.turnId === turnId);
      if (known) return follow(known, response);
      const isRegeneration = trigger === 'regenerate-message';
      if (!isRegeneration && messageId) hooks.onEdit(thread, messageId);
      if (!isRegeneration) hooks.storePrompt(thread, messages.at(-1));
      const live = { isRunning: true, sent: '', events: new EventEmitter() };
      const prompt = messages.at(-1).parts[0].text;
      turns.push({ thread, turnId, prompt, isRegeneration, number: turns.length, ...live });
      generate(turns.at(-1));
      follow(turns.at(-1), response);
    },
    resume: ({ thread, response, answer }) =>
      running(thread) ? follow(running(thread), response) : answer(204),
    stop({ thread, answer }) {
      Object.assign(running(thread) ?? {}, { isStopped: true });
      answer(204);
    },
    load: ({ thread, answer }) => answer(200, { messages: rows(thread) }),
    save({ thread, body, answer }) {
      if (tombstones.has(body.id)) return answer(410);
      put(thread, body);
      answer(204);
    },
    deleteRow({ thread, rowId, answer }) {
      tombstones.add(rowId);
      keep(thread, ({ id }) => String(id) !== rowId);
      answer(204);
    },
    deleteThread({ thread, answer }) {
      threads.delete(thread);
      answer(204);
    },
  };

  t.after(() => {
    for (const turn of turns) turn.isStopped = true;
  });
  const allRows = () => [...threads.values()].flat();
  const usual = { ...routes, ...hooks };
  return { ...(await serve(t, routes)), routes, hooks, usual, turns, threads, rows, put, allRows };
}
