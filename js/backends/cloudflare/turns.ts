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
  // The turn's first frame is the only sign that the agent has the request.
  return replyFrom(socket, await nextOf(socket, id));
}

/** A request would make a second row of the rest of the reply, so only the answers are sent. */
async function goOn(socket: AgentSocket, parts: Fields[]): Promise<Reply> {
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
  const first = await takeOffer(socket);
  if (first) return replyFrom(socket, first);
  socket.close();
  throw new ChatError('unknown', 'The agent has not gone on with the reply.');
}

export async function resumeTurn(
  socket: AgentSocket,
  { turnKey }: BackendRequest<'resumeTurn'>,
): Promise<Reply | null> {
  socket.send('stream_resume_request');
  const first = await takeOffer(socket);
  // The rest of a reply does not name it, so another device's is left to the history.
  if (first && (!first.continuation || first.id === turnKey)) return replyFrom(socket, first);
  socket.close();
  return null;
}

/** Waits for the agent to offer a stream or say that it has none, and gives the first frame. */
async function takeOffer(socket: AgentSocket): Promise<Frame | undefined> {
  const { type, id } = await socket.next(({ type }) => /^stream_resum(ing|e_none)$/.test(type));
  if (type === 'stream_resume_none') return undefined;
  socket.send('stream_resume_ack', { id });
  return nextOf(socket, id);
}

function nextOf(socket: AgentSocket, id: string | undefined): Promise<Frame> {
  return socket.next((frame) => frame.type === 'use_chat_response' && frame.id === id);
}

function replyFrom(socket: AgentSocket, first: Frame): Reply {
  async function after(last: Frame): Promise<Frame> {
    const frame = await nextOf(socket, last.id);
    if (frame.outcome !== 'recovering') return frame;
    // The model's stream has broken, and the agent goes on under another id.
    const next = await socket.next(({ type }) => type === 'use_chat_response');
    return next.continuation ? next : frame;
  }
  async function* chunks(): AsyncGenerator<object> {
    // The agent stores a reply after its `finish`, and a request in between is stored ahead of it.
    let [frame, finish]: [Frame, Fields?] = [first];
    try {
      for (; !frame.done && !frame.error; frame = await after(frame)) {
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
