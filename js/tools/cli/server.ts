import { httpBackend } from '../../backends/http/backend.js';
import type { Backend, BackendRequest } from '../../core/backend.js';
import type { Settings } from './arguments.js';
import { confinedFetch } from './transport.js';
import { seconds, Trouble } from './trouble.js';

export const ROUTES = {
  startTurn: 'POST {api}',
  resumeTurn: 'GET {api}/{thread}/stream',
  stopTurn: 'POST {api}/{thread}/stop',
  loadMessages: 'GET {api}/{thread}/messages',
  saveMessage: 'PUT {api}/{thread}/messages/{id}',
  deleteMessage: 'DELETE {api}/{thread}/messages/{id}',
  deleteThread: 'DELETE {api}/{thread}',
} as const;

export type Route = keyof typeof ROUTES;
type Answer<R extends Route> = Awaited<ReturnType<NonNullable<Backend[R]>>>;

/** The server on trial. Its requests are those of `httpBackend`, each made once and in time. */
export class Server {
  readonly #backend: Backend;
  readonly #connections = new Set<AbortController>();
  #isClosed = false;

  constructor(
    readonly settings: Settings,
    /** Whether each route that was tried is there. */
    readonly routes = new Map<Route, boolean>(),
  ) {
    const { api, headers, format } = settings;
    this.#backend = httpBackend({ api, headers, format, savedBy: 'both', fetch: confinedFetch });
  }

  lacks(route: Route): boolean {
    return this.routes.get(route) === false;
  }

  /** Throws a `Trouble`. A stream in the answer stays open until `connection` aborts. */
  async call<R extends Route>(
    route: R,
    request: Omit<BackendRequest<R>, 'signal'>,
    connection = new AbortController(),
  ): Promise<Answer<R>> {
    if (this.#isClosed) throw new Error('The run is over.');
    this.#connections.add(connection);
    const { timeoutMs } = this.settings;
    const problem = `${ROUTES[route]} did not answer within ${seconds(timeoutMs)}.`;
    const timer = setTimeout(() => connection.abort(new Trouble('late', problem)), timeoutMs);
    const { signal } = connection;
    try {
      const answer = await this.#backend[route]?.({ ...request, signal } as never);
      this.routes.set(route, true);
      return answer as Answer<R>;
    } catch (error) {
      const trouble = Trouble.from(signal.aborted ? signal.reason : error);
      const isClosed = trouble.kind === 'absent' || trouble.status === 403;
      // A 404 from a route that has answered before is about the thread or the row.
      if (isClosed && !this.routes.has(route)) this.routes.set(route, false);
      throw trouble;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Hangs up everything, and refuses further calls. */
  close(): void {
    this.#isClosed = true;
    for (const connection of this.#connections) connection.abort();
  }
}
