// A double of docs/http.md's routes, as a `fetch`. It opens no socket.

const frame = (chunk) => new TextEncoder().encode(`data: ${JSON.stringify(chunk)}\n\n`);

export const opening = (messageId, delta) => [
  { type: 'start', messageId },
  { type: 'text-start', id: 'text' },
  { type: 'text-delta', id: 'text', delta },
];

export const wholeReply = (id, text) => [
  ...opening(id, text),
  { type: 'text-end', id: 'text' },
  { type: 'finish' },
];

export function eventStream(chunks, { staysOpen = false } = {}) {
  const body = new ReadableStream({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(frame(chunk));
      if (!staysOpen) controller.close();
    },
  });
  return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
}

export function htmlPage(title, status = 200) {
  const page = `<!doctype html><html><head><title>${title}</title></head></html>`;
  return new Response(page, { status, headers: { 'content-type': 'text/html' } });
}

const ROUTES = {
  'POST ': 'start',
  'GET stream': 'resume',
  'POST stop': 'stop',
  'GET messages': 'load',
  'PUT messages': 'save',
  'DELETE messages': 'deleteRow',
  'DELETE ': 'deleteThread',
};

/** With `stores`, a turn saves its prompt and its reply. Replace an `answers` entry for a fault. */
export function fakeServer({ stores = false } = {}) {
  const threads = new Map();
  const requests = [];
  const rows = (thread = 't1') => threads.get(thread) ?? threads.set(thread, []).get(thread);
  const empty = () => new Response(null, { status: 204 });
  let turns = 0;

  function put(thread, row) {
    const index = rows(thread).findIndex(({ id }) => id === row.id);
    rows(thread)[index < 0 ? rows(thread).length : index] = row;
  }

  const answers = {
    start({ body }) {
      const [id, text] = [`r${++turns}`, `Reply ${turns}`];
      if (stores) {
        put(body.id, body.messages.at(-1));
        put(body.id, { id, role: 'assistant', parts: [{ type: 'text', text }] });
      }
      return eventStream(wholeReply(id, text));
    },
    resume: empty,
    stop: empty,
    load({ thread, query }) {
      const end = rows(thread).findIndex(({ id }) => id === query.before);
      const older = end < 0 ? rows(thread) : rows(thread).slice(0, end);
      const limit = Number(query.limit);
      return Response.json({ messages: older.slice(-limit), hasOlder: older.length > limit });
    },
    save({ thread, body }) {
      put(thread, body);
      return empty();
    },
    deleteRow({ thread, rowId }) {
      const kept = rows(thread).filter(({ id }) => id !== rowId);
      threads.set(thread, kept);
      return empty();
    },
    deleteThread({ thread }) {
      threads.delete(thread);
      return empty();
    },
  };

  async function fetch(url, init) {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const [thread, kind = '', rowId] = pathname.split('/').slice(3).map(decodeURIComponent);
    const route = ROUTES[`${init.method} ${kind}`];
    const query = Object.fromEntries(searchParams);
    const body = init.body && JSON.parse(init.body);
    const request = { ...init, url, route, thread, rowId, query, body };
    requests.push(request);
    return answers[route](request);
  }

  return {
    fetch,
    answers,
    rows,
    requests,
    got: (route) => requests.filter((request) => request.route === route),
    /** Answers the next request to `route` with `answer`, and later ones as before. */
    once(route, answer) {
      const usual = answers[route];
      answers[route] = (request) => {
        answers[route] = usual;
        return answer(request);
      };
    },
  };
}
