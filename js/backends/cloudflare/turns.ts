// Starting and resuming a turn. Its key is the id of the agent's request.

import type { BackendRequest, Reply } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import { type Fields, fieldsOf, listOf } from '../../core/history/parts.js';
import { toAiSdkStream } from '../toolkit/streams.js';
import type { AgentSocket, Frame } from './socket.js';

const SKIPPED = 'The agent skipped this message, because another had come at the same time.';

export async function startTurn(
  socket: AgentSocket,
  { turnId: id, messages, trigger, body }: BackendRequest<'startTurn'>,
): Promise<Reply> {
  const last = messages.at(-1);
  if (last?.role === 'assistant') return goOn(socket, listOf(last.parts));
  const init = { method: 'POST', body: JSON.stringify({ ...body, messages, trigger }) };
  socket.send('use_chat_request', { id, init });
  return replyTo(socket, (frame) => frame.id === id);
}

/** A request would make a second row of the rest of the reply, so only the answers are sent. */
function goOn(socket: AgentSocket, parts: Fields[]): Promise<Reply> {
  const step = parts.slice(parts.findLastIndex(({ type }) => type === 'step-start') + 1);
  const calls = step.filter(({ state }) => /^(approval-responded|output-)/.test(String(state)));
  if (!calls[0]) {
    socket.close();
    throw new ChatError('permanent', 'The agent goes on with a reply only after a tool call.');
  }
  for (const { type, toolName, toolCallId, state, output, errorText, approval } of calls) {
    const call = { toolCallId, autoContinue: true };
    if (state === 'approval-responded' || state === 'output-denied') {
      socket.send('tool_approval', { ...call, approved: fieldsOf(approval).approved === true });
    } else {
      const name = toolName ?? String(type).slice('tool-'.length);
      socket.send('tool_result', { ...call, toolName: name, state, output, errorText });
    }
  }
  return replyTo(socket, (frame) => frame.continuation === true);
}

export async function resumeTurn(socket: AgentSocket): Promise<Reply | null> {
  socket.send('stream_resume_request');
  // While a turn has yet to stream, the agent holds back both answers.
  const { type, id } = await socket.next(({ type }) => /^stream_resum(ing|e_none)$/.test(type));
  if (type === 'stream_resume_none') {
    socket.close();
    return null;
  }
  socket.send('stream_resume_ack', { id });
  return replyTo(socket, (frame) => frame.id === id);
}

/** Waits for the turn's first frame, which is the only sign that the agent has the request. */
async function replyTo(socket: AgentSocket, isFirst: (frame: Frame) => boolean): Promise<Reply> {
  const isResponse = ({ type }: Frame) => type === 'use_chat_response';
  const first = await socket.next((frame) => isResponse(frame) && isFirst(frame));
  const next = () => socket.next((frame) => isResponse(frame) && frame.id === first.id);
  async function* chunks(): AsyncGenerator<object> {
    // The agent stores a reply after its `finish`, and a request in between is stored ahead of it.
    let [frame, finish]: [Frame, Fields?] = [first];
    try {
      for (; !frame.done && !frame.error; frame = await next()) {
        const chunk: Fields | undefined = frame.body ? JSON.parse(frame.body) : undefined;
        if (chunk?.type === 'finish') finish = chunk;
        else if (chunk) yield chunk;
      }
    } finally {
      socket.close();
    }
    yield* finish ? [finish] : endingOf(frame);
  }
  return { turnKey: first.id, stream: toAiSdkStream(chunks()) };
}

/** What the last frame says of a reply that had no `finish`. */
function endingOf({ body, error, replay, outcome = 'completed' }: Frame): object[] {
  if (error || body) return [{ type: 'error', errorText: body }];
  if (outcome === 'skipped') return [{ type: 'error', errorText: SKIPPED }];
  if (outcome === 'aborted') return [{ type: 'abort' }];
  // A turn that ended during the handshake is replayed without its text, so that ends nothing.
  return outcome === 'completed' && !replay ? [{ type: 'finish' }] : [];
}
