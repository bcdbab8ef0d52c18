// What the stand-ins for OpenHuman, AutoBot and Nextcloud Assistant have in common.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Whether the server is from before or after the upstream fix for its report. */
export type Mode = 'before-fix' | 'after-fix';

export interface DoubleOptions {
  /** Default `'before-fix'`. */
  mode?: Mode;
  /** A free one by default. */
  port?: number;
  model?: Model;
}

export interface StoredRow {
  id: string;
  role: 'user' | 'assistant' | 'system';
  text: string;
}

export interface Double<Fault extends string = string> {
  readonly url: string;
  readonly mode: Mode;
  readonly model: Model;
  readonly faults: Faults<Fault>;
  createThread(): string;
  /** Deletes a thread as another device would. */
  deleteThread(threadId: string): void;
  /** What the store holds, in its order. */
  rows(threadId: string): StoredRow[];
  /** Answers requests whose route contains `route` with `answer`. Returns what undoes that. */
  force(route: string, answer: ForcedAnswer): () => void;
  close(): Promise<void>;
}

export interface ScriptedReply {
  text: string;
  reasoning?: string;
  /** A tool that runs before the answer, and what the model says as it calls it. */
  tool?: { name: string; input: unknown; output: string; narration?: string };
  citations?: { title: string; snippet: string }[];
  /** Makes the turn fail with this message, after `text`. */
  error?: string;
}

export class Model {
  /** How many generations have begun. */
  calls = 0;
  /** The wait before each word. */
  delayMs = 0;
  /** Answers when the script has run out. */
  improvise = (prompt: string): ScriptedReply => ({ text: `Reply ${this.calls} to: ${prompt}` });
  readonly #script: ScriptedReply[] = [];
  #gate: { afterWords: number; opened: Promise<void>; open(): void } | undefined;

  /** Queues the next replies. */
  script(...replies: (string | ScriptedReply)[]): void {
    this.#script.push(...replies.map((text) => (typeof text === 'string' ? { text } : text)));
  }

  /** Makes generations wait after this many words, or at their end, until `release`. */
  hold(afterWords = 0): void {
    this.release();
    let open = (): void => {};
    const opened = new Promise<void>((resolve) => {
      open = resolve;
    });
    this.#gate = { afterWords, opened, open };
  }

  release(): void {
    this.#gate?.open();
    this.#gate = undefined;
  }

  /** `words` gives `text` in pieces, and ends early once `signal` is aborted. */
  generate(prompt: string, signal?: AbortSignal): ScriptedReply & { words: AsyncIterable<string> } {
    this.calls += 1;
    const reply = this.#script.shift() ?? this.improvise(prompt);
    return { ...reply, words: this.#speak(reply.text.match(/\s*\S+\s*/g) ?? [], signal) };
  }

  async *#speak(words: string[], signal = new AbortController().signal): AsyncIterable<string> {
    const aborted = once(signal, 'abort');
    for (let spoken = 0; spoken <= words.length; spoken++) {
      await sleep(this.delayMs);
      while (this.#gate && Math.min(this.#gate.afterWords, words.length) <= spoken) {
        if (signal.aborted) return;
        await Promise.race([this.#gate.opened, aborted]);
      }
      if (signal.aborted) return;
      if (spoken < words.length) yield words[spoken] as string;
    }
  }
}

export class Faults<Name extends string> {
  readonly names: readonly Name[];
  readonly #left = new Map<Name, number>();

  constructor(names: readonly Name[]) {
    this.names = names;
  }

  /** Switches a fault on for its next `times` occasions, or until `clear`. */
  set(name: Name, times = Number.POSITIVE_INFINITY): void {
    if (!this.names.includes(name)) {
      throw new Error(`There is no fault '${name}'. The faults are ${this.names.join(', ')}.`);
    }
    this.#left.set(name, times);
  }

  /** Switches one fault off, or all. */
  clear(name?: Name): void {
    if (name) this.#left.delete(name);
    else this.#left.clear();
  }

  isOn(name: Name): boolean {
    return (this.#left.get(name) ?? 0) > 0;
  }

  /** Whether the fault strikes on this occasion, which it uses up. */
  strikes(name: Name): boolean {
    const isOn = this.isOn(name);
    if (isOn) this.#left.set(name, (this.#left.get(name) as number) - 1);
    return isOn;
  }
}

export interface ForcedAnswer {
  status: number;
  body?: string;
  /** Default `'text/plain'`. */
  contentType?: string;
  /** Every time by default. */
  times?: number;
}

export interface Incoming {
  method: string;
  url: URL;
  headers: IncomingMessage['headers'];
  body: string;
}

export interface Routes {
  handle(request: Incoming, response: ServerResponse): unknown;
  /** What `force` matches against. By default the method and path, as in `'GET /api/chat'`. */
  routeOf?(request: Incoming): string;
}

export interface Listener extends Pick<Double, 'url' | 'force' | 'close'> {
  server: Server;
}

export function isLoopbackOrigin(origin: string): boolean {
  return /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/.test(origin);
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** Serves `routes` on a loopback port, to pages from any loopback origin. */
export async function listen(routes: Routes, port = 0): Promise<Listener> {
  const forced = new Set<Required<ForcedAnswer> & { route: string }>();

  async function serve(message: IncomingMessage, response: ServerResponse): Promise<unknown> {
    allowLoopback(message, response);
    // Chromium resends a request by itself when a reused connection is cut, which hides faults.
    response.setHeader('connection', 'close');
    const { method = 'GET', headers } = message;
    if (method === 'OPTIONS') return response.writeHead(204).end();
    const body = Buffer.concat(await message.toArray()).toString();
    const request = { method, headers, body, url: new URL(message.url ?? '/', 'http://127.0.0.1') };
    const route = routes.routeOf?.(request) ?? `${method} ${request.url.pathname}`;
    const answer = [...forced].find((each) => each.times > 0 && route.includes(each.route));
    if (!answer) return routes.handle(request, response);
    answer.times -= 1;
    response.writeHead(answer.status, { 'content-type': answer.contentType }).end(answer.body);
  }

  const server = createServer((message, response) => {
    serve(message, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(500, { 'content-type': 'text/plain' }).end(String(error));
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    server,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    force(route, answer) {
      const defaults = { body: '', contentType: 'text/plain', times: Number.POSITIVE_INFINITY };
      const entry = { ...defaults, ...answer, route };
      forced.add(entry);
      return () => void forced.delete(entry);
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

function allowLoopback({ headers }: IncomingMessage, response: ServerResponse): void {
  if (!headers.origin || !isLoopbackOrigin(headers.origin)) return;
  response.setHeader('access-control-allow-origin', headers.origin);
  response.setHeader('access-control-allow-credentials', 'true');
  response.setHeader('access-control-allow-methods', 'GET, POST, PUT, DELETE');
  response.setHeader(
    'access-control-allow-headers',
    headers['access-control-request-headers'] ?? '',
  );
  response.setHeader('access-control-max-age', '600');
  response.setHeader('vary', 'origin');
}
