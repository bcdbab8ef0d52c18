// Nextcloud's rows and task states, as the runtime's messages and events.

import type { Row } from '../../core/backend.js';
import type { MessagePart } from '../../core/parts.js';
import type { ReplyEvent, UIMessage } from '../../generated/types.js';
import { type Question, toRequestPart, toResultPart } from './agent.js';
import { type Output, type Progress, parseJson, type StoredMessage } from './api.js';
import { type Group, isAnswer } from './history.js';
import type { Turn } from './turn-key.js';

const SUCCEEDED = 3;
const FAILED = 4;
const CANCELLED = 5;

const ROLES = new Map([
  ['human', 'user'],
  ['assistant', 'assistant'],
]);

const STEP: MessagePart = { type: 'step-start' };

/** `isPast` says that a later message follows. `calls` has the one that ends each step, or none. */
export function toRow(group: Group, isPast: boolean, calls: MessagePart[] = []): Row {
  const [{ id, role, ocp_task_id: taskId }] = group;
  const attachments = group.flatMap((row) => row.attachments ?? []);
  const { parts, metadata: sources } = contentOf(stepsOf(group), calls);
  const marks = {
    ...(taskId ? { turnKey: String(taskId) } : {}),
    // All that it had was a question, which Nextcloud forgets once that is settled.
    ...(isPast && role === 'assistant' && group.every(isBlank) ? { abridged: true } : {}),
  };
  const metadata = {
    ...sources,
    ...(attachments.length > 0 ? { attachments } : {}),
    ...(Object.keys(marks).length > 0 ? { replykeep: marks } : {}),
  };
  return {
    id,
    // The server takes any word for a role.
    role: ROLES.get(role) ?? 'system',
    parts,
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
  };
}

/** A task's output, after the rows that its reply already has. */
export function toRecoveredRow(earlier: StoredMessage[], output: Output, question?: Question): Row {
  const { parts, metadata } = contentOf([...stepsOf(earlier), output], []);
  const request = question ? [toRequestPart(question)] : [];
  return { id: '', role: 'assistant', parts: [...parts, ...request], metadata };
}

/** The events of a task whose row is stored. */
export function toEnding(row: StoredMessage, { answer }: Turn, question?: Question): ReplyEvent[] {
  const result = answer ? [toResultPart(answer), STEP] : [];
  const request = question ? [toRequestPart(question)] : [];
  const events = preview(outputOf(row));
  return [...result.map(toEvent), ...events, ...request.map(toEvent), { type: 'finish' }];
}

/** The reply so far, or null if the task has succeeded and its row is not there. */
export function toProgress(state: Progress, { answer }: Turn): ReplyEvent[] | null {
  switch (state.task_status) {
    case SUCCEEDED:
      return null;
    case FAILED:
      return [{ type: 'error', message: state.userFacingErrorMessage ?? '' }];
    case CANCELLED:
      return [{ type: 'finish', outcome: 'stopped' }];
    default: {
      const events = preview(state.task_output ?? {});
      // Until the agent speaks, nothing shows that it has acted on the answer.
      const result = answer && events.length > 0 ? [toResultPart(answer), STEP] : [];
      return [...result.map(toEvent), ...events];
    }
  }
}

export function isRunning({ task_status: status }: Progress): boolean {
  return status < SUCCEEDED;
}

export function isBlank(row: StoredMessage): boolean {
  return partsOf(outputOf(row)).length === 0 && !row.attachments?.length;
}

export function textOf({ parts }: UIMessage): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n');
}

function toEvent(part: MessagePart): ReplyEvent {
  return { type: 'part', part };
}

function preview(output: Output): ReplyEvent[] {
  const metadata = metadataOf([output]);
  const events = partsOf(output).map(
    (part): ReplyEvent => ({ type: 'part', id: part.type, part: { ...part, state: 'streaming' } }),
  );
  return metadata ? [...events, { type: 'metadata', metadata }] : events;
}

function stepsOf(rows: StoredMessage[]): Output[] {
  return rows.filter((row) => !isAnswer(row)).map(outputOf);
}

function contentOf(steps: Output[], calls: MessagePart[]) {
  const parts = steps
    .map((step, index) => [...partsOf(step), ...calls.slice(index, index + 1)])
    .filter((parts) => parts.length > 0)
    .flatMap((parts, index) => (index > 0 ? [STEP, ...parts] : parts));
  return { parts, metadata: metadataOf(steps) };
}

function outputOf({ content, reasoning, sources }: StoredMessage): Output {
  return { output: content, reasoning, sources: parseJson(sources) };
}

/** Trimmed as the row will be, so that no preview is ever ahead of it. */
function partsOf({ output, reasoning }: Output): { type: string; text: string }[] {
  const trim = (text: unknown): string => (typeof text === 'string' ? text.trim() : '');
  const parts = [
    { type: 'reasoning', text: trim(reasoning) },
    { type: 'text', text: trim(output) },
  ];
  return parts.filter(({ text }) => text !== '');
}

function metadataOf(steps: Output[]): { sources: unknown[] } | undefined {
  const sources = steps.flatMap(({ sources }) => (Array.isArray(sources) ? sources : []));
  return sources.length > 0 ? { sources } : undefined;
}
