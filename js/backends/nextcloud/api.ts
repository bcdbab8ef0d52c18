// The routes of Nextcloud Assistant's chat, and of the server's task processing.

import { describe, isObject } from '../../core/check.js';
import { ChatError, toChatError } from '../../core/errors.js';
import { type ConnectionOptions, exchange, label, type Outgoing, route } from '../http/request.js';
import { misfit, readJson, refusal } from '../http/response.js';

export interface Connection extends ConnectionOptions {
  /** The root of the Nextcloud installation. */
  baseUrl: string | URL;
}

export interface StoredMessage {
  id: number;
  role: string;
  content: string;
  /** In seconds, by the clock of whoever wrote the row. */
  timestamp: number;
  /** 0 or null in a row that a client wrote. */
  ocp_task_id?: number | null;
  /** JSON, in a string. */
  sources?: string | null;
  reasoning?: string | null;
  attachments?: unknown[];
  /** Only from `check_generation`. */
  sessionAgencyPendingActions?: unknown;
}

export interface SessionState {
  /** The task that is queued or running. */
  messageTaskId: number | null;
  sessionAgencyPendingActions?: unknown;
}

export interface Output {
  output?: unknown;
  reasoning?: unknown;
  sources?: unknown;
  /** Empty unless the agent asks. */
  actions?: unknown;
}

export interface Task {
  status: string;
  input?: { input?: unknown; confirmation?: unknown } | null;
  output?: Output | null;
}

/** What `check_generation` says while there is no row. */
export interface Progress {
  task_status: number;
  task_output?: Output | null;
  userFacingErrorMessage?: string | null;
}

type Query = Record<string, string | number>;

const HEADERS = { 'OCS-APIRequest': 'true', accept: 'application/json' };
const CHAT = ['ocs', 'v2.php', 'apps', 'assistant', 'chat'];
const TASKS = ['ocs', 'v2.php', 'taskprocessing'];

/** PHP would read the id '7-draft' as 7, and act on somebody's row. */
export function isNextcloudId(id: string): boolean {
  return /^[1-9]\d{0,14}$/.test(id);
}

/** One chat session on the server. */
export class Session {
  readonly #connection: Connection;
  readonly #id: number;
  readonly #signal: AbortSignal | undefined;

  constructor(connection: Connection, threadId: string, signal?: AbortSignal) {
    if (!isNextcloudId(threadId)) {
      const problem = `A thread id must be a Nextcloud session's number, but is ${describe(threadId)}.`;
      throw new ChatError('invalid-argument', problem);
    }
    this.#connection = connection;
    this.#id = Number(threadId);
    this.#signal = signal;
  }

  /** The newest rows but for `cursor` of them, oldest first. */
  messages(limit: number, cursor: number): Promise<StoredMessage[]> {
    const outgoing = this.#chat('GET', 'messages', { limit, cursor });
    return this.#ask(outgoing, 'a list of messages', isList);
  }

  /** Assistant 3.5 requires the timestamp. */
  append(role: string, content: string, timestamp: number): Promise<StoredMessage> {
    // With no list of attachments, PHP refuses the text '0' as empty.
    const json = { sessionId: this.#id, role, content, timestamp, attachments: [] };
    return this.#ask({ ...this.#chat('PUT', 'new_message'), json }, 'a message', isMessage);
  }

  deleteMessage(messageId: number): Promise<unknown> {
    return this.#ask(this.#chat('DELETE', 'delete_message', { messageId }), 'JSON', Array.isArray);
  }

  delete(): Promise<unknown> {
    return this.#ask(this.#chat('DELETE', 'delete_session'), 'JSON', Array.isArray);
  }

  /** Gives the new task's id. */
  async generate(confirms: boolean): Promise<number> {
    const isAccepted = (body: unknown): body is { taskId: number } =>
      isObject(body) && Number.isInteger(body.taskId);
    const outgoing = this.#chat('GET', 'generate', confirms ? { agencyConfirm: 1 } : {});
    return (await this.#ask(outgoing, 'a task id', isAccepted)).taskId;
  }

  state(): Promise<SessionState> {
    const isState = (body: unknown): body is SessionState =>
      isObject(body) && 'messageTaskId' in body;
    return this.#ask(this.#chat('GET', 'check_session'), "a session's state", isState);
  }

  async runningTask(): Promise<number | null> {
    return (await this.state()).messageTaskId;
  }

  /** Gives null for a task that the server has forgotten. */
  async check(taskId: string | number): Promise<StoredMessage | Progress | null> {
    try {
      const outgoing = this.#chat('GET', 'check_generation', { taskId });
      return await this.#ask(outgoing, 'a message', isMessage);
    } catch (error) {
      // Any state but "stored" comes under an error status.
      const body = bodyOf(error);
      if (typeof body.task_status === 'number' && body.task_status > 0) {
        return body as unknown as Progress;
      }
      if (body.error === 'task_not_found') return null;
      throw error;
    }
  }

  task(taskId: string | number): Promise<Task | null> {
    return this.#askAboutTask('GET', ['task', taskId]);
  }

  cancel(taskId: string | number): Promise<Task | null> {
    return this.#askAboutTask('POST', ['tasks', taskId, 'cancel']);
  }

  async #askAboutTask(method: 'GET' | 'POST', path: (string | number)[]): Promise<Task | null> {
    const url = route(String(this.#connection.baseUrl), [...TASKS, ...path]);
    try {
      return (await this.#ask({ method, url }, 'a task', isTaskEnvelope)).ocs.data.task;
    } catch (error) {
      if (error instanceof ChatError && error.status === 404) return null;
      throw error;
    }
  }

  #chat(method: Outgoing['method'], name: string, query: Query = {}): Outgoing {
    const base = String(this.#connection.baseUrl);
    return { method, url: route(base, [...CHAT, name], { sessionId: this.#id, ...query }) };
  }

  async #ask<T>(outgoing: Outgoing, expected: string, fits: (body: unknown) => body is T) {
    const request = { ...outgoing, headers: HEADERS, signal: this.#signal };
    const response = await exchange(this.#connection, request);
    if (!response.ok) throw reclassify(await refusal(label(outgoing), response));
    const body = await readJson(label(outgoing), response);
    if (fits(body)) return body;
    throw misfit(label(outgoing), expected, response, JSON.stringify(body));
  }
}

/** For a step before the one that counts: whatever became of it, the call may be made again. */
export function harmless<T>(step: Promise<T>): Promise<T> {
  return step.catch((error) => {
    const failure = toChatError(error, 'unknown');
    throw failure.code === 'unknown'
      ? new ChatError('transient', failure.message, failure)
      : failure;
  });
}

/** The JSON object that came with an error status, or an empty one. */
export function bodyOf(error: unknown): Record<string, unknown> {
  const body = parseJson(error instanceof ChatError ? error.body : undefined);
  return isObject(body) ? body : {};
}

export function parseJson(text: string | null | undefined): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

function reclassify(error: ChatError): ChatError {
  const { error: reason } = bodyOf(error);
  // Only the app answers `{ error }`. A 404 from a proxy or the framework says nothing of a session.
  if (error.status === 404 && typeof reason === 'string') {
    return new ChatError('gone', error.message, error);
  }
  // A stale request token, which a new login mends.
  if (error.status === 412) return new ChatError('auth', error.message, error);
  if (reason === 'task_query_failed') return new ChatError('transient', error.message, error);
  return error;
}

function isMessage(body: unknown): body is StoredMessage {
  return isObject(body) && Number.isInteger(body.id) && typeof body.content === 'string';
}

function isList(body: unknown): body is StoredMessage[] {
  return Array.isArray(body) && body.every(isMessage);
}

function isTaskEnvelope(body: unknown): body is { ocs: { data: { task: Task } } } {
  const data = isObject(body) && isObject(body.ocs) && body.ocs.data;
  return isObject(data) && isObject(data.task);
}
