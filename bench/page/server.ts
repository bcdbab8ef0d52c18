import { type Line, toRow } from './client.ts';
import type { Reply } from './reply.ts';

interface Turn {
  messages?: object[];
  threadId?: string;
  runId?: string;
}

/** Stands in for `fetch`, with one thread at a time. A network would merge chunks as it liked. */
export class Server {
  requests = 0;
  /** With none, the server never answers. */
  rows: { id: string }[] | undefined;
  reply: Reply | undefined;
  /** The body of the last turn's request. */
  posted = '';
  /** Whether it heeds `limit`. */
  pages = true;
  savesReplies = true;

  load(history: Line[]): void {
    this.rows = history.map(toRow);
  }

  fetch = async (url: RequestInfo | URL, init?: RequestInit): Promise<Response> => {
    this.requests += 1;
    if (!this.rows) return new Promise(() => {});
    if (init?.method === 'POST') return this.#answer(this.rows, String(init.body));
    const { pathname, searchParams } = new URL(String(url), 'http://127.0.0.1');
    if (pathname.endsWith('/stream')) return new Response(null, { status: 204 });
    if (!pathname.endsWith('/messages')) throw new Error(`No route for ${pathname}.`);
    const before = searchParams.get('before');
    const end = before ? this.rows.findLastIndex(({ id }) => id === before) : this.rows.length;
    const start = this.pages ? Math.max(0, end - Number(searchParams.get('limit'))) : 0;
    return Response.json({ messages: this.rows.slice(start, end), hasOlder: start > 0 });
  };

  #answer(rows: object[], body: string) {
    const { reply } = this;
    if (!reply) throw new Error('The client posted a turn twice.');
    this.reply = undefined;
    this.posted = body;
    const { messages = [], threadId, runId }: Turn = JSON.parse(body);
    rows.push(...messages);
    if (this.savesReplies) rows.push(toRow({ id: reply.id, role: 'assistant', text: reply.text }));
    const headers = { 'content-type': 'text/event-stream' };
    return new Response(reply.stream({ threadId, runId }), { headers });
  }
}
