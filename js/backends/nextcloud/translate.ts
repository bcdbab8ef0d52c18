// Nextcloud's rows and task states, as the runtime's messages and events.

import type { Row } from '../../core/backend.js';
import type { ReplyEvent } from '../../generated/types.js';
import { type Output, type Progress, parseJson, type StoredMessage } from './api.js';

const SUCCEEDED = 3;
const FAILED = 4;
const CANCELLED = 5;

const ROLES = new Map([
  ['human', 'user'],
  ['assistant', 'assistant'],
]);

export function toRow(message: StoredMessage): Row {
  const { id, role, ocp_task_id: taskId, attachments } = message;
  const output = outputOf(message);
  const metadata = {
    ...metadataOf(output),
    ...(attachments?.length ? { attachments } : {}),
    ...(taskId ? { replykeep: { turnKey: String(taskId) } } : {}),
  };
  return {
    id,
    // The server takes any word for a role.
    role: ROLES.get(role) ?? 'system',
    parts: partsOf(output),
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
  };
}

export function toRecoveredRow(output: Output): Row {
  return { id: '', role: 'assistant', parts: partsOf(output), metadata: metadataOf(output) };
}

/** The reply so far, or null if the task has succeeded and its row is not there. */
export function toEvents(state: StoredMessage | Progress): ReplyEvent[] | null {
  if ('id' in state) return [...preview(outputOf(state)), { type: 'finish' }];
  switch (state.task_status) {
    case SUCCEEDED:
      return null;
    case FAILED:
      return [{ type: 'error', message: state.userFacingErrorMessage ?? '' }];
    case CANCELLED:
      return [{ type: 'finish', outcome: 'stopped' }];
    default:
      return preview(state.task_output ?? {});
  }
}

function preview(output: Output): ReplyEvent[] {
  const metadata = metadataOf(output);
  const events = partsOf(output).map(
    (part): ReplyEvent => ({ type: 'part', id: part.type, part: { ...part, state: 'streaming' } }),
  );
  return metadata ? [...events, { type: 'metadata', metadata }] : events;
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

function metadataOf({ sources }: Output): { sources: unknown[] } | undefined {
  return Array.isArray(sources) && sources.length > 0 ? { sources } : undefined;
}
