// From the core's socket events to the runtime's.

import type { PushSink } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import type { ReplyEvent } from '../../generated/types.js';
import { replyId, toSource } from './rows.js';
import { type Fields, objectsIn, textIn } from './rpc.js';

type Push = Parameters<PushSink['events']>[0];

/** Gives nothing for an event that is not about a turn. */
export function toPush(name: string, payload: unknown): Push | undefined {
  // The core sends each event a second time, as `chat:done` for `chat_done`.
  if (name.includes(':') || !isObject(payload)) return undefined;
  const [threadId, turnKey] = [textIn(payload.thread_id), textIn(payload.request_id)];
  const seq = Number.isSafeInteger(payload.seq) ? (payload.seq as number) : undefined;
  const events = translate(name, payload, { type: 'start', messageId: replyId(turnKey) });
  // A numbered event goes through even if it means nothing to us, or its number would be a gap.
  if (!threadId || !turnKey || (!events && seq === undefined)) return undefined;
  const unprompted = payload.client_id === 'system';
  return { threadId, turnKey, seq, unprompted, events: events ?? [] };
}

/** `start` is repeated at the end, for a socket that joined after the turn began. */
function translate(name: string, event: Fields, start: ReplyEvent): ReplyEvent[] | undefined {
  const text = textIn(event.full_response);
  const total = event.segment_total as number;
  switch (name) {
    case 'inference_start':
      return [start];
    case 'inference_heartbeat':
    case 'iteration_start':
      return [];
    case 'text_delta':
      return [{ type: 'text-delta', delta: textIn(event.delta) }];
    case 'thinking_delta':
      return [{ type: 'reasoning-delta', delta: textIn(event.delta) }];
    case 'chat_interim':
      // It has been streamed as text, which `chat_done` replaces with the answer alone.
      return [data('narration', String(event.round), { text })];
    case 'tool_call':
      return [tool(event, { state: 'input-available', input: event.args ?? {} })];
    case 'tool_result':
      return event.success === false
        ? [tool(event, { state: 'output-error', errorText: textIn(event.output) })]
        : [tool(event, { state: 'output-available', output: event.output })];
    case 'subagent_spawned':
    case 'subagent_completed':
    case 'subagent_failed': {
      const state = name.replace('subagent_', '');
      const subagent = { agent: event.tool_name, state, message: event.message };
      return [data('subagent', textIn(event.skill_id), subagent)];
    }
    case 'chat_segment': {
      const index = event.segment_index as number;
      return [start, { type: 'segment', index, total, text }, ...extras(event)];
    }
    case 'chat_done':
      return [start, ...extras(event), { type: 'finish', text, segmentTotal: total }];
    case 'chat_error':
      return event.error_type === 'cancelled'
        ? [start, { type: 'finish', outcome: 'stopped' }]
        : [start, { type: 'error', message: textIn(event.message) }];
    case 'chat_cancelled':
      return [start, { type: 'finish', outcome: 'stopped' }];
    default:
      return undefined;
  }
}

function tool({ tool_name, tool_call_id }: Fields, fields: Fields): ReplyEvent {
  const part = { type: 'dynamic-tool', toolName: tool_name, toolCallId: tool_call_id, ...fields };
  return { type: 'part', part };
}

function data(kind: string, id: string, value: Fields): ReplyEvent {
  return { type: 'part', part: { type: `data-${kind}`, id, data: value } };
}

function extras({ citations, usage }: Fields): ReplyEvent[] {
  const sources = objectsIn(citations).map(
    (citation): ReplyEvent => ({ type: 'part', id: textIn(citation.id), part: toSource(citation) }),
  );
  return usage ? [...sources, { type: 'metadata', metadata: { usage } }] : sources;
}
