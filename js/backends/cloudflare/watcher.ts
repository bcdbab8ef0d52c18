// Tells the runtime when another device does something in a thread. The runtime then reads the
// thread, and joins the turn if one is running.

import ReconnectingSocket from 'partysocket/ws';
import type { PushSink } from '../../core/backend.js';
import { toFrame } from './socket.js';

/** Each takes a socket of its own, so only those that were read last are watched. */
const MOST_THREADS = 8;

const CHANGES = ['chat_messages', 'chat_clear', 'message_updated'];

export class Watcher {
  readonly #urlOf: (threadId: string) => Promise<string>;
  readonly #sinks = new Set<PushSink>();
  /** The thread that was read last comes last. */
  readonly #sockets = new Map<string, ReconnectingSocket>();

  constructor(urlOf: (threadId: string) => Promise<string>) {
    this.#urlOf = urlOf;
  }

  /** No one socket stands for the server, so the link is as good as the browser's network. */
  connect(sink: PushSink): () => void {
    const listening = new AbortController();
    globalThis.addEventListener?.('online', () => sink.connected(), listening);
    globalThis.addEventListener?.('offline', () => sink.disconnected(), listening);
    this.#sinks.add(sink);
    if (globalThis.navigator?.onLine !== false) sink.connected();
    return () => {
      listening.abort();
      this.#sinks.delete(sink);
      if (this.#sinks.size === 0) this.#keepLast(0);
    };
  }

  watch(threadId: string): void {
    if (this.#sinks.size === 0) return;
    const socket = this.#sockets.get(threadId) ?? this.#open(threadId);
    this.#sockets.delete(threadId);
    this.#sockets.set(threadId, socket);
    this.#keepLast(MOST_THREADS);
  }

  #keepLast(count: number): void {
    for (const [threadId, socket] of this.#sockets) {
      if (this.#sockets.size <= count) return;
      this.#sockets.delete(threadId);
      socket.close();
    }
  }

  #open(threadId: string): ReconnectingSocket {
    const socket = new ReconnectingSocket(() => this.#urlOf(threadId));
    const changed = () => {
      for (const sink of this.#sinks) sink.changed(threadId);
    };
    let [mayHaveMissed, turnKey]: [boolean, string?] = [false];
    socket.addEventListener('close', () => (mayHaveMissed = true));
    socket.addEventListener('open', () => mayHaveMissed && changed());
    socket.addEventListener('message', ({ data }) => {
      const frame = toFrame(data);
      const isNewTurn = frame?.type === 'use_chat_response' && frame.id !== turnKey;
      if (isNewTurn) turnKey = frame.id;
      if (isNewTurn || CHANGES.includes(frame?.type ?? '')) changed();
    });
    return socket;
  }
}
