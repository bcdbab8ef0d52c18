// The state of Nextcloud Assistant: its chat rows, and the tasks that answer them.

import type { Faults, Model } from '../double.ts';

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
}

export interface Task {
  id: number;
  sessionId: number;
  prompt: string;
  status: keyof typeof STATUS;
  output: Output | null;
  error: string | null;
  /** Makes it succeed now. */
  finish(): void;
  cancel(): void;
}

export class Assistant {
  /** Each session's rows, the system prompt first. */
  readonly sessions = new Map<number, Message[]>();
  readonly tasks = new Map<number, Task>();
  readonly #model: Model;
  readonly #faults: Faults<Fault>;
  #lastSession = 0;
  #lastMessage = 0;

  constructor(model: Model, faults: Faults<Fault>) {
    this.#model = model;
    this.#faults = faults;
  }

  createSession(): number {
    const id = ++this.#lastSession;
    this.sessions.set(id, []);
    this.insert(id, 'system', 'You are a helpful assistant.');
    return id;
  }

  insert(sessionId: number, role: string, content: string, fields: Partial<Message> = {}): Message {
    const message: Message = {
      id: ++this.#lastMessage,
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

  schedule(sessionId: number, prompt: string): Task {
    const cancelled = new AbortController();
    const reply = this.#model.generate(prompt, cancelled.signal);
    const { text, reasoning } = reply;
    const sources = reply.tool && [reply.tool.name];
    const error = this.#faults.strikes('fail-task') ? 'The provider failed.' : reply.error;
    const task: Task = {
      id: 90 + this.tasks.size + 1,
      sessionId,
      prompt,
      status: 'SCHEDULED',
      output: null,
      error: null,
      finish: () => {
        if (!isActive(task)) return;
        Object.assign(task, { status: 'SUCCESSFUL', output: { output: text, reasoning, sources } });
        if (this.#faults.strikes('lose-reply')) return;
        const fields = { reasoning: reasoning ?? '', sources: JSON.stringify(sources ?? []) };
        this.insert(sessionId, 'assistant', text, { ...fields, ocp_task_id: task.id });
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
      if (error && isActive(task)) Object.assign(task, { status: 'FAILED', output: null, error });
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
