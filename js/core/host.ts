import type { BackendCall, BackfillProgress, Notice, UIMessage } from '../generated/types.js';
import { type AgentState, stateToPost } from './agent-state.js';
import type { Backend, PushSink, Reply, TurnOptions } from './backend.js';
import { isObject } from './check.js';
import { ChatError, type ErrorLedger, toChatError } from './errors.js';
import type { FileData } from './file-data.js';
import { toPage } from './history/page.js';
import { toRow } from './history/row.js';
import type { MemoryJournal } from './memory-journal.js';
import { progressListeners } from './progress.js';
import { textEvents } from './text-stream.js';
import type { TurnHeaders } from './turn-headers.js';

/** What `src/browser/host.rs` imports. None of it may throw or reject. */
export interface Host {
  /** Takes the place of IndexedDB. */
  memory: MemoryJournal | undefined;
  call(threadId: string, request: string, signal: AbortSignal, moved: () => void): Promise<Answer>;
  changed(isDue: boolean): void;
  patch(patch: string): void;
  /** A patch that only adds text to one part of one message. */
  append(threadId: string, message: number, part: number, field: string, text: string): void;
  notify(notice: Notice): void;
  callBack(threadId: string, callback: string): void;
  progress(ticket: number, progress: BackfillProgress): void;
  report(ticket: number, report: string): void;
  renewAuth(): Promise<boolean>;
  loggedOut(): void;
  settle(ticket: number, hasWorked: boolean): void;
  trapped(message: string): void;
  /** What the journal or another tab gives as JSON may be anything. */
  detach(json: unknown, threadId?: string): string;
  attach(json: string): string;
  /** Nothing is in the machine, or on its way out, but of the threads whose ids are in this JSON. */
  sweep(held: string): void;
}

interface Answer {
  json: string;
  failed: boolean;
  stream?: Reply['stream'];
}

export interface CallContext {
  backend: Backend;
  errors: ErrorLedger;
  files: FileData;
  headers: TurnHeaders;
  agentOf(threadId: string): AgentState;
  /** Sees each answer of the backend, as the machine gets it. */
  onAnswer?(request: string, json: string): void;
}

export async function callBackend(
  { backend, errors, files, headers: given, agentOf, onAnswer }: CallContext,
  threadId: string,
  request: string,
  signal: AbortSignal,
  moved: () => void,
): Promise<Answer> {
  progressListeners.set(signal, moved);
  try {
    const { method, options, ...fields } = files.parse<
      BackendCall & { options?: TurnOptions; turnId: string; messages: UIMessage[] }
    >(request);
    const goesOn = fields.messages?.at(-1)?.role === 'assistant';
    const headers = method === 'startTurn' && given.start(threadId, fields.turnId, goesOn);
    const argument = { ...fields, ...options, ...(headers && { headers }), threadId, signal };
    const format = backend.facts?.format;
    if (method === 'startTurn' && format === 'ag-ui') {
      // Read now, as the run before a queued prompt or a tool's answer may have changed it.
      const state = stateToPost(agentOf(threadId), argument.body?.state, goesOn);
      argument.body = { ...argument.body, state };
    }
    const answer = toAnswer(method, await backend[method]?.(argument as never));
    if (format === 'text') answer.stream &&= textEvents(answer.stream as ReadableStream);
    onAnswer?.(request, answer.json);
    return { failed: false, ...answer };
  } catch (error) {
    return { failed: true, json: JSON.stringify(errors.toFailure(toChatError(error, 'unknown'))) };
  } finally {
    progressListeners.delete(signal);
  }
}

/** Only what the machine reads is passed on: a save may return anything, an ORM's row even. */
function toAnswer(method: BackendCall['method'], value: unknown): Omit<Answer, 'failed'> {
  const json = (part: unknown): string => JSON.stringify(part, bigIntsAsText) ?? 'null';
  if (method === 'loadMessages') return { json: json(toPage(value)) };
  if (method === 'recoverReply') return { json: json(toRow(value) ?? value) };
  if (!isObject(value)) return { json: 'null' };
  if (method === 'saveMessage') return { json: json({ id: value.id }) };
  if (method !== 'startTurn' && method !== 'resumeTurn') return { json: 'null' };
  const { turnKey, events, stream } = value as Reply;
  const isBare = 'getReader' in value || 'headers' in value;
  if (isBare || (stream && (typeof stream.getReader !== 'function' || stream.locked))) {
    const problem = `${method} must return its reply as { stream }, with an unread ReadableStream.`;
    throw new ChatError('invalid-response', problem);
  }
  return { json: json({ turnKey, events }), stream };
}

export function bigIntsAsText(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : value;
}

export interface PushTarget {
  link(isUp: boolean): void;
  push(threadId: string, push: string): void;
  changed(threadId: string): void;
}

export function pushSink(use: (action: (target: PushTarget) => void) => void): PushSink {
  return {
    connected: () => use((target) => target.link(true)),
    disconnected: () => use((target) => target.link(false)),
    changed: (threadId) => use((target) => target.changed(String(threadId))),
    events: ({ threadId, ...push }) => {
      const json = JSON.stringify({ ...push, turnKey: push.turnKey?.toString() });
      use((target) => target.push(String(threadId), json));
    },
  };
}
