import { io, type Socket } from 'socket.io-client';
import type { PushSink } from '../../core/backend.js';
import { type OpenHumanBackendOptions, resolveToken } from './options.js';
import { Router } from './router.js';

/** The sockets on which the core pushes events: one for each client that uses the backend. */
export class Channel {
  readonly #options: OpenHumanBackendOptions;
  readonly #sockets = new Map<Socket, Router>();
  #lastPing = 0;

  constructor(options: OpenHumanBackendOptions) {
    this.#options = options;
  }

  /** The core wants an id even with no socket up. The thread's room gets the events either way. */
  get clientId(): string {
    return this.#connected()[0]?.id ?? 'replykeep';
  }

  get routers(): Router[] {
    return [...this.#sockets.values()];
  }

  open(sink: PushSink): () => void {
    const { origin, pathname } = new URL(this.#options.baseUrl, globalThis.location?.href);
    const socket = io(origin, {
      path: `${pathname.replace(/\/+$/, '')}/socket.io/`,
      transports: ['websocket', 'polling'],
      tryAllTransports: true,
      ...this.#options.socketOptions,
      forceNew: true,
      auth: async (give) => give({ token: await resolveToken(this.#options).catch(() => '') }),
    });
    // A socket with a bad token gets `connect` too, but never `ready`.
    socket.on('ready', () => sink.connected());
    const router = new Router(sink);
    socket.on('disconnect', () => {
      router.forgetTurns();
      sink.disconnected();
    });
    socket.onAny((name, payload) => router.hear(String(name), payload));
    this.#sockets.set(socket, router);
    return () => {
      this.#sockets.delete(socket);
      socket.disconnect();
    };
  }

  /** `socket.io-client` reconnects by itself, except after the server has turned it away. */
  reopen(): void {
    for (const socket of this.#sockets.keys()) if (!socket.active) socket.connect();
  }

  async join(threadId: string, signal: AbortSignal): Promise<void> {
    await Promise.all(this.#connected().map((socket) => this.#join(socket, threadId, signal)));
  }

  /** A core from before the fix never acknowledges. It does answer a ping sent after the join. */
  #join(socket: Socket, threadId: string, signal: AbortSignal): Promise<void> {
    const id = ++this.#lastPing;
    return new Promise((resolve) => {
      const done = (): void => {
        socket.off('rpc:response', onAnswer).off('rpc:error', onAnswer);
        resolve();
      };
      const onAnswer = (answer?: { id?: unknown }): void => {
        if (answer?.id === id) done();
      };
      signal.addEventListener('abort', done);
      socket.on('rpc:response', onAnswer).on('rpc:error', onAnswer);
      socket.emit('thread:subscribe', { thread_id: threadId }, done);
      socket.emit('rpc:request', { id, method: 'core.ping', params: {} });
    });
  }

  #connected(): Socket[] {
    return [...this.#sockets.keys()].filter((socket) => socket.connected);
  }
}
