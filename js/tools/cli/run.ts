import type { HttpBackendOptions } from '../../backends/http/options.js';
import { messageOf } from '../../core/errors.js';
import { randomUuid } from '../../core/prompt.js';
import { adviseOptions } from './advice.js';
import { MOST_MODEL_CALLS, type Settings } from './arguments.js';
import { append } from './checks/append.js';
import { type Check, type Context, type Finding, notApplicable } from './checks/check.js';
import { disconnect } from './checks/disconnect.js';
import { edit } from './checks/edit.js';
import { lateAppend } from './checks/late-append.js';
import { paging } from './checks/paging.js';
import { parts } from './checks/parts.js';
import { readBack } from './checks/read-back.js';
import { regenerate, regenerateStop } from './checks/regenerate.js';
import { regenerateText } from './checks/regenerate-text.js';
import { resume } from './checks/resume.js';
import { text } from './checks/text.js';
import { tool } from './checks/tool.js';
import { turnId } from './checks/turn-id.js';
import { cleanUp } from './clean-up.js';
import { Conversation } from './conversation.js';
import { hintFor } from './hints.js';
import { loadRuntime } from './runtime.js';
import { Server } from './server.js';
import { contractAt, loadModule } from './subject.js';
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
  regenerateText,
  regenerateStop,
  parts,
  lateAppend,
  tool,
  text,
  paging,
  edit,
  turnId,
];

export type Result = Pick<Check, 'id' | 'title'> & Finding;

/** What `--json` prints. */
export interface Report {
  /** Without its query, which may hold a token. */
  url: string | null;
  /** The path of the module, if one was given in place of a URL. */
  module: string | null;
  checks: Result[];
  /** For a URL only: a module has its options already. */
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
  return { url: null, module: null, checks: [], options: null, leftoverThreads: [], error: null };
}

export async function runChecks(settings: Settings, observer: Observer): Promise<Report> {
  const subject = settings.isModule ? await loadModule(settings) : contractAt(settings);
  return new Run(new Server(subject), observer).toEnd();
}

class Run {
  readonly #observer: Observer;
  readonly #threads: Thread[] = [];
  readonly #results: Result[] = [];
  #server: Server;
  #isOver = false;

  constructor(server: Server, observer: Observer) {
    this.#server = server;
    this.#observer = observer;
  }

  get #name(): string {
    const { target, isModule } = this.#server.settings;
    return isModule ? target : target.replace(/\?.*/s, '');
  }

  async toEnd(): Promise<Report> {
    const { interrupted, onNotice, onProgress } = this.#observer;
    onNotice(`Checking ${this.#name}`);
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
    const { isModule } = this.#server.settings;
    const name = isModule ? { module: this.#name } : { url: this.#name };
    const report = { ...emptyReport(), ...name, checks: this.#results, leftoverThreads };
    if (typeof outcome === 'string') return { ...report, error: outcome };
    return isModule ? report : { ...report, options: adviseOptions(outcome) };
  }

  async #check(): Promise<Context> {
    const { onProgress, onResult } = this.#observer;
    await loadRuntime();
    onProgress('Sending a first prompt…');
    const survey = await this.#survey();
    const newThread = (): Promise<Thread> => this.#newThread();
    const conversation = new Conversation(survey, newThread);
    const context: Context = { server: this.#server, survey, learned: {}, conversation, newThread };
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
      return await Survey.take(await this.#newThread());
    } catch (error) {
      const { settings } = this.#server;
      const target = settings.isModule
        ? settings.target
        : new URL(withoutSlash(settings.target)).href;
      const isAbsent = error instanceof Trouble && error.kind === 'absent';
      if (this.#isOver || !isAbsent || target === settings.target) throw error;
      this.#server = new Server(contractAt({ ...settings, target }));
      this.#observer.onNotice(`No route has the trailing slash. Trying ${this.#name}`);
      return Survey.take(await this.#newThread());
    }
  }

  async #newThread(): Promise<Thread> {
    const ownId = await this.#server.createThread();
    const thread = new Thread(this.#server, ownId ?? randomUuid());
    thread.isUsed = ownId !== undefined;
    this.#threads.push(thread);
    return thread;
  }

  #explain(error: unknown): string {
    const { isModule } = this.#server.settings;
    const isFirstTurn = this.#results.length === 0;
    const hint = error instanceof Trouble ? hintFor(error, isFirstTurn, isModule) : '';
    return `${messageOf(error)} ${hint}`.trim();
  }
}
