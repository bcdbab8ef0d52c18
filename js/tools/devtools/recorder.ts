import type { ChatClient } from '../../core/client-api.js';
import type { ChatError } from '../../core/errors.js';
import type { ChatEvent } from '../../core/events.js';
import type { Internals } from '../../core/inspection.js';
import type { Message, Snapshot } from '../../core/snapshot.js';
import type { Config, Job, Step } from '../../generated/types.js';

const KEPT_EVENTS = 100;

/** One message's way so far. Times are on the clock of `performance.now()`. */
export interface Trail {
  job: Job;
  /** Each step once, in the order last entered, so that retries do not make it grow. */
  steps: Map<Step, { times: number; at: number }>;
}

/** Remembers what the machine says of its jobs, and the client's events. It infers nothing. */
export class Recorder {
  readonly config: Config;
  readonly events: { event: ChatEvent; at: number }[] = [];
  /** Called after each event and each change in the machine. */
  onChange = (): void => {};
  readonly #internals: Internals;
  readonly #stops: (() => void)[];
  #trails = new Map<string, Trail>();
  #jobs: Job[] = [];

  constructor(client: ChatClient, internals: Internals) {
    this.#internals = internals;
    this.config = internals.config;
    this.#stops = [
      client.on('*', (event) => this.#hear(event)),
      internals.engine.watchers.add(() => this.#sample()),
    ];
    this.#sample();
  }

  /** Why the client has stopped for good, if it has. */
  get failure(): ChatError | undefined {
    return this.#internals.engine.failure;
  }

  /** In the order first seen. */
  get trails(): Trail[] {
    return [...this.#trails.values()];
  }

  /** What the server or the device is still owed. */
  get outbox(): Job[] {
    const isOwed = ({ step }: Job): boolean => step !== 'confirmed' && step !== 'preview';
    return this.failure ? [] : this.#jobs.filter(isOwed);
  }

  get snapshots(): [threadId: string, snapshot: Snapshot][] {
    return [...this.#internals.threads.values()].map((it) => [it.id, it.getSnapshot()]);
  }

  messageOf({ threadId, messageId }: Job): Message | undefined {
    const messages = this.#internals.threads.get(threadId)?.getSnapshot().messages;
    return messageId === null ? undefined : messages?.findLast(({ id }) => id === messageId);
  }

  stop(): void {
    for (const stop of this.#stops) stop();
  }

  #hear(event: ChatEvent): void {
    if (event.type === 'logout') {
      this.events.length = 0;
      this.#trails.clear();
    }
    this.events.push({ event, at: performance.now() });
    if (this.events.length > KEPT_EVENTS) this.events.shift();
    this.onChange();
  }

  /** Once the client has stopped, the trails stay as they were. */
  #sample(): void {
    const jobs = this.#internals.engine.inspect();
    if (!jobs) return;
    this.#jobs = jobs;
    // A streaming reply has two jobs. Its turn's comes last, and says more.
    const ofMessages = jobs.filter(({ messageId }) => messageId !== null);
    const current = new Map(ofMessages.map((job) => [`${job.threadId}\0${job.messageId}`, job]));
    for (const key of this.#trails.keys()) if (!current.has(key)) this.#trails.delete(key);
    for (const [key, job] of current) this.#trails.set(key, extend(this.#trails.get(key), job));
    this.onChange();
  }
}

function extend(trail: Trail | undefined, job: Job): Trail {
  const steps: Trail['steps'] = trail?.steps ?? new Map();
  if (trail?.job.step !== job.step) {
    const times = (steps.get(job.step)?.times ?? 0) + 1;
    steps.delete(job.step);
    steps.set(job.step, { times, at: performance.now() });
  }
  return { job, steps };
}
