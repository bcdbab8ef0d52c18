import type { PushSink } from '../../core/backend.js';
import type { Feed } from './reply.js';

type Push = Parameters<PushSink['events']>[0];

/** The one connection over which a backend pushes the events of all turns. */
export class Channel {
  readonly #connect: (sink: PushSink) => () => void;
  readonly #listeners = new Set<(push: Push) => void>();
  #opened: Promise<void> | undefined;
  #close: (() => void) | undefined;

  constructor(connect: (sink: PushSink) => () => void) {
    this.#connect = connect;
  }

  /** Resolves once it is connected. */
  open(): Promise<void> {
    this.#opened ??= new Promise((connected) => {
      this.#close = this.#connect({
        connected,
        disconnected() {},
        changed() {},
        events: (push) => {
          for (const listener of this.#listeners) listener(push);
        },
      });
    });
    return this.#opened;
  }

  close(): void {
    this.#close?.();
    this.#close = undefined;
    this.#opened = undefined;
    this.#listeners.clear();
  }

  /** Keeps a thread's pushes from now on: some come before the answer to the start does. */
  record(threadId: string): Feed {
    const early: Push[] = [];
    let sink: PushSink | undefined;
    let take = (push: Push): unknown => early.push(push);
    const listener = (push: Push): void => {
      if (String(push.threadId) === threadId) take({ ...push, threadId: 'thread' });
    };
    this.#listeners.add(listener);
    return {
      connect: (given) => {
        sink = given;
        given.connected();
        return () => void this.#listeners.delete(listener);
      },
      onStart() {
        take = (push) => sink?.events(push);
        early.splice(0).forEach(take);
      },
    };
  }
}
