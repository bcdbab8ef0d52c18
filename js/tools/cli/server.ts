import type { Backend, BackendRequest } from '../../core/backend.js';
import { checkId } from '../../core/check.js';
import { messageOf } from '../../core/errors.js';
import type { Facts, Keeping } from '../../generated/types.js';
import type { Settings } from './arguments.js';
import { Channel } from './channel.js';
import type { Subject } from './subject.js';
import { seconds, Trouble } from './trouble.js';

const ROUTES = {
  startTurn: 'POST {api}',
  resumeTurn: 'GET {api}/{thread}/stream',
  stopTurn: 'POST {api}/{thread}/stop',
  loadMessages: 'GET {api}/{thread}/messages',
  saveMessage: 'PUT {api}/{thread}/messages/{id}',
  deleteMessage: 'DELETE {api}/{thread}/messages/{id}',
  deleteThread: 'DELETE {api}/{thread}',
} as const;

export type Route = keyof typeof ROUTES;
export type Speaker = 'user' | 'assistant';
type Answer<R extends Route> = Awaited<ReturnType<NonNullable<Backend[R]>>>;

/** The server on trial. Its requests are those of its backend, each made once and in time. */
export class Server {
  readonly settings: Settings;
  /** What its backend promises, if that is the user's own. */
  readonly facts: Facts | undefined;
  readonly channel: Channel | undefined;
  readonly #subject: Subject;
  readonly #connections = new Set<AbortController>();
  #isClosed = false;

  constructor(
    subject: Subject,
    /** Whether each route that was tried is there. */
    readonly routes = new Map<Route, boolean>(),
  ) {
    const { backend } = subject;
    this.#subject = subject;
    this.settings = subject.settings;
    this.facts = subject.facts;
    this.channel = backend.connect && new Channel(backend.connect.bind(backend));
  }

  /** The same server, for use after `close`. */
  reopened(timeoutMs: number): Server {
    return new Server({ ...this.#subject, settings: { ...this.settings, timeoutMs } }, this.routes);
  }

  lacks(route: Route): boolean {
    return !this.#subject.backend[route] || this.routes.get(route) === false;
  }

  /** What the user knows it by. */
  nameOf(route: Route): string {
    return this.facts ? route : ROUTES[route];
  }

  absenceOf(route: Route): string {
    if (!this.facts) return `The server has no ${ROUTES[route]}.`;
    const hasMethod = this.#subject.backend[route];
    return hasMethod ? `The server has no route for ${route}.` : `The backend has no ${route}.`;
  }

  /** Whether a client may ever save such a row. */
  takesAppends(role: Speaker): boolean {
    const { savedBy = 'both' } = this.#keepingOf(role) ?? {};
    return savedBy === 'client' || savedBy === 'both';
  }

  /** Whether a client may save it twice. */
  takesRepeats(role: Speaker): boolean {
    return this.#keepingOf(role)?.idempotent ?? true;
  }

  /** Whether a prompt is in the store only if the client puts it there. */
  get needsSavedPrompts(): boolean {
    return (
      this.facts?.prompts.savedBy === 'client' ||
      Boolean(this.facts?.turnNeedsSavedPrompt && this.takesAppends('user'))
    );
  }

  /** Gives nothing if the server takes any new id. */
  async createThread(): Promise<string | undefined> {
    const { createThread } = this.#subject;
    if (!createThread) return undefined;
    try {
      return checkId('Its result', await this.#inTime('createThread', () => createThread()));
    } catch (error) {
      throw new Error(`The module's createThread failed: ${messageOf(error)}`);
    }
  }

  /** Resolves once the thread's events will be pushed, if the backend pushes any. */
  async watch(threadId: string): Promise<void> {
    const { channel } = this;
    if (!channel) return;
    await this.#inTime('connect', () => channel.open());
    const { backend } = this.#subject;
    await this.#inTime('watchThread', (signal) => backend.watchThread?.({ threadId, signal }));
  }

  /** Throws a `Trouble`. A stream in the answer stays open until `connection` aborts. */
  async call<R extends Route>(
    route: R,
    request: Omit<BackendRequest<R>, 'signal'>,
    connection?: AbortController,
  ): Promise<Answer<R>> {
    const { backend } = this.#subject;
    if (!backend[route]) throw new Trouble('absent', this.absenceOf(route));
    try {
      const ask = (signal: AbortSignal) => backend[route]?.({ ...request, signal } as never);
      const answer = await this.#inTime(this.nameOf(route), ask, connection);
      this.routes.set(route, true);
      return answer as Answer<R>;
    } catch (error) {
      const isClosed =
        error instanceof Trouble && (error.kind === 'absent' || error.status === 403);
      // A 404 from a route that has answered before is about the thread or the row.
      if (isClosed && !this.routes.has(route)) this.routes.set(route, false);
      throw error;
    }
  }

  /** Hangs up everything, and refuses further calls. */
  close(): void {
    this.#isClosed = true;
    const reason = new Trouble('unreachable', 'The checker hung up.');
    for (const connection of this.#connections) connection.abort(reason);
    this.channel?.close();
  }

  #keepingOf(role: Speaker): Keeping | undefined {
    return role === 'user' ? this.facts?.prompts : this.facts?.replies;
  }

  async #inTime(
    what: string,
    ask: (signal: AbortSignal) => unknown,
    connection = new AbortController(),
  ): Promise<unknown> {
    if (this.#isClosed) throw new Error('The run is over.');
    this.#connections.add(connection);
    const { timeoutMs } = this.settings;
    const problem = `${what} did not answer within ${seconds(timeoutMs)}.`;
    const timer = setTimeout(() => connection.abort(new Trouble('late', problem)), timeoutMs);
    const { signal } = connection;
    try {
      // A backend need not heed the signal.
      return await new Promise((resolve, reject) => {
        signal.addEventListener('abort', reject);
        Promise.resolve(ask(signal)).then(resolve, reject);
      });
    } catch (error) {
      throw Trouble.from(signal.aborted ? signal.reason : error);
    } finally {
      clearTimeout(timer);
    }
  }
}
