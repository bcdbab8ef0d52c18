import type { HttpBackendOptions } from '../../backends/http/options.js';
import { messageOf } from '../../core/errors.js';
import { adviseOptions } from './advice.js';
import { MOST_MODEL_CALLS, type Settings } from './arguments.js';
import { append } from './checks/append.js';
import { type Check, type Context, type Finding, notApplicable } from './checks/check.js';
import { disconnect } from './checks/disconnect.js';
import { lateAppend } from './checks/late-append.js';
import { parts } from './checks/parts.js';
import { readBack } from './checks/read-back.js';
import { regenerate, regenerateStop } from './checks/regenerate.js';
import { resume } from './checks/resume.js';
import { turnId } from './checks/turn-id.js';
import { cleanUp } from './clean-up.js';
import { hintFor } from './hints.js';
import { loadRuntime } from './runtime.js';
import { Server } from './server.js';
import { Survey } from './survey.js';
import { Thread } from './thread.js';
import { withoutSlash } from './transport.js';
import { Trouble } from './trouble.js';

const CHECKS: Check[] = [
  readBack,
  disconnect,
  resume,
  append,
  regenerate,
  regenerateStop,
  parts,
  lateAppend,
  turnId,
];

export type Result = Pick<Check, 'id' | 'title'> & Finding;

/** What `--json` prints. */
export interface Report {
  /** Without its query, which may hold a token. */
  url: string | null;
  checks: Result[];
  options: HttpBackendOptions | null;
  /** The ids of the checker's threads that the server may still have. */
  leftoverThreads: string[];
  /** Why the run did not reach its end. */
  error: string | null;
}

export interface Observer {
  /** Resolves if the user wants the run to end. */
  interrupted: Promise<void>;
  onNotice(text: string): void;
  /** What is being done now. The next call of any kind outdates it. */
  onProgress(text: string): void;
  onResult(result: Result): void;
}

export function emptyReport(): Report {
  return { url: null, checks: [], options: null, leftoverThreads: [], error: null };
}

export function runChecks(settings: Settings, observer: Observer): Promise<Report> {
  return new Run(settings, observer).toEnd();
}

class Run {
  readonly #observer: Observer;
  readonly #threads: Thread[] = [];
  readonly #results: Result[] = [];
  #server: Server;
  #isOver = false;

  constructor(settings: Settings, observer: Observer) {
    this.#server = new Server(settings);
    this.#observer = observer;
  }

  get #url(): string {
    return this.#server.settings.api.replace(/\?.*/s, '');
  }

  async toEnd(): Promise<Report> {
    const { interrupted, onNotice, onProgress } = this.#observer;
    onNotice(`Checking ${this.#url}`);
    onNotice(
      `This will call the model up to ${MOST_MODEL_CALLS} times, in new threads that it then deletes.`,
    );
    const outcome = await Promise.race([
      this.#check().catch((error: unknown) => this.#explain(error)),
      interrupted.then(() => 'Interrupted.'),
    ]);
    this.#isOver = true;
    if (this.#threads.some(({ isUsed }) => isUsed)) onProgress('Cleaning up…');
    const busy = typeof outcome === 'string' ? this.#threads.at(-1) : undefined;
    const leftoverThreads = await cleanUp(this.#server, this.#threads, busy);
    const report = { ...emptyReport(), url: this.#url, checks: this.#results, leftoverThreads };
    if (typeof outcome === 'string') return { ...report, error: outcome };
    return { ...report, options: adviseOptions(outcome) };
  }

  async #check(): Promise<Context> {
    const { onProgress, onResult } = this.#observer;
    await loadRuntime();
    onProgress('Sending a first prompt…');
    const survey = await this.#survey();
    const newThread = (): Thread => this.#newThread();
    const context: Context = { server: this.#server, survey, learned: {}, newThread };
    for (const [index, { id, title, ...check }] of CHECKS.entries()) {
      const obstacle = check.obstacle(context);
      if (!obstacle && !this.#isOver) onProgress(`[${index + 1}/${CHECKS.length}] ${id}…`);
      const finding = obstacle ? notApplicable(obstacle) : await check.run(context);
      // What a check sees after an interruption is the checker's own doing.
      if (this.#isOver) break;
      this.#results.push({ id, title, ...finding });
      onResult({ id, title, ...finding });
    }
    return context;
  }

  /** Some servers need a trailing slash and others refuse it, so it is first taken as meant. */
  async #survey(): Promise<Survey> {
    try {
      return await Survey.take(this.#newThread());
    } catch (error) {
      const { settings } = this.#server;
      const api = new URL(withoutSlash(settings.api)).href;
      const isAbsent = error instanceof Trouble && error.kind === 'absent';
      if (this.#isOver || !isAbsent || api === settings.api) throw error;
      this.#server = new Server({ ...settings, api });
      this.#observer.onNotice(`No route has the trailing slash. Trying ${this.#url}`);
      return Survey.take(this.#newThread());
    }
  }

  #newThread(): Thread {
    const thread = new Thread(this.#server);
    this.#threads.push(thread);
    return thread;
  }

  #explain(error: unknown): string {
    const hint = error instanceof Trouble ? hintFor(error, this.#results.length === 0) : '';
    return `${messageOf(error)} ${hint}`.trim();
  }
}
