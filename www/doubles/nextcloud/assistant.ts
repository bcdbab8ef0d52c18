// The state of Nextcloud Assistant: its chat rows, and the tasks that answer them.

import type { Faults, Model } from '../double.ts';
import { Agent } from './agent.ts';

export const VERSIONS = ['3.5', '4.0'] as const;

export type Version = (typeof VERSIONS)[number];

export const FAULTS = [
  /** The provider fails the task. */
  'fail-task',
  /** The task succeeds, but its row is not inserted, which the server only logs. */
  'lose-reply',
  /** A task is scheduled, but the connection breaks before the answer. */
  'lose-generate-response',
  /** A row is written, but the connection breaks before the answer. */
  'lose-message-response',
  /** The task succeeds just before its cancellation arrives. */
  'cancel-too-late',
] as const;

export type Fault = (typeof FAULTS)[number];

export const STATUS = { SCHEDULED: 1, RUNNING: 2, SUCCESSFUL: 3, FAILED: 4, CANCELLED: 5 };

export interface Message {
  id: number;
  session_id: number;
  role: string;
  content: string;
  timestamp: number;
  ocp_task_id: number;
  sources: string;
  reasoning: string | null;
  attachments: unknown[];
}

export interface Output {
  output: string;
  reasoning?: string | undefined;
  sources?: string[] | undefined;
  /** The agent's, as JSON in a string. */
  actions?: string;
}

export interface Task {
  id: number;
  sessionId: number;
  input: { input: string; confirmation?: number };
  status: keyof typeof STATUS;
  output: Output | null;
  error: string | null;
  /** Makes it succeed now, by default with what the model would have said. */
  finish(output?: Output): void;
  fail(error: string | null): void;
  cancel(): void;
}

export class Assistant {
  /** Each session's rows, the system prompt first. */
  readonly sessions = new Map<number, Message[]>();
  readonly tasks = new Map<number, Task>();
  readonly agent = new Agent();
  readonly lastIds = { session: 0, message: 0, task: 90 };
  readonly version: Version;
  readonly #model: Model;
  readonly #faults: Faults<Fault>;

  constructor(version: Version, model: Model, faults: Faults<Fault>) {
    this.version = version;
    this.#model = model;
    this.#faults = faults;
  }

  createSession(): number {
    const id = ++this.lastIds.session;
    this.sessions.set(id, []);
    this.insert(id, 'system', 'You are a helpful assistant.');
    return id;
  }

  insert(sessionId: number, role: string, content: string, fields: Partial<Message> = {}): Message {
    const message: Message = {
      id: ++this.lastIds.message,
      session_id: sessionId,
      role,
      content: content.trim(),
      timestamp: Math.floor(Date.now() / 1000),
      ocp_task_id: 0,
      sources: '[]',
      reasoning: null,
      attachments: [],
      ...fields,
    };
    this.sessions.get(sessionId)?.push(message);
    return message;
  }

  remove(sessionId: number, messageId: number): void {
    const rest = this.sessions.get(sessionId)?.filter(({ id }) => id !== messageId);
    if (rest) this.sessions.set(sessionId, rest);
  }

  activeTask(sessionId: number): Task | undefined {
    return [...this.tasks.values()].find((task) => task.sessionId === sessionId && isActive(task));
  }

  schedule(sessionId: number, prompt: string, confirmation = 0): Task {
    const { agent } = this;
    const cancelled = new AbortController();
    const reply = this.#model.generate(prompt, cancelled.signal);
    const { text, reasoning } = reply;
    const sources = reply.tool && [reply.tool.name];
    const error = this.#faults.strikes('fail-task') ? 'The provider failed.' : reply.error;
    const task: Task = {
      id: ++this.lastIds.task,
      sessionId,
      input: agent.isInstalled ? { input: prompt, confirmation } : { input: prompt },
      status: 'SCHEDULED',
      output: null,
      error: null,
      finish: (output = { output: text, reasoning, sources }) => {
        if (!isActive(task)) return;
        Object.assign(task, { status: 'SUCCESSFUL', output });
        if (agent.isInstalled) {
          const actions = agent.conclude(sessionId, confirmation !== 0);
          output.actions = actions.length > 0 ? JSON.stringify(actions) : '';
        }
        if (this.#faults.strikes('lose-reply')) return;
        // An agent that only asks leaves a row too, with no text.
        this.insert(sessionId, 'assistant', output.output, {
          reasoning: output.reasoning ?? '',
          sources: JSON.stringify(output.sources ?? []),
          ocp_task_id: task.id,
        });
      },
      fail: (error) => {
        if (isActive(task)) Object.assign(task, { status: 'FAILED', output: null, error });
      },
      cancel: () => {
        if (isActive(task)) task.status = 'CANCELLED';
        cancelled.abort();
      },
    };
    const run = async (): Promise<void> => {
      for await (const word of reply.words) {
        if (!isActive(task)) return;
        task.status = 'RUNNING';
        task.output = { output: (task.output?.output ?? '') + word, reasoning };
      }
      if (error) task.fail(error);
      task.finish();
    };
    this.tasks.set(task.id, task);
    void run();
    return task;
  }
}

function isActive({ status }: Task): boolean {
  return status === 'SCHEDULED' || status === 'RUNNING';
}
