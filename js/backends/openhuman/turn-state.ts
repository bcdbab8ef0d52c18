// The core's snapshot of each turn. Before the fix, it is the only other copy of a missed reply.

import type { BackendRequest, Reply, Row } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import { replyId, turnKeyOf } from './rows.js';
import { type Call, type Fields, objectsIn, textIn } from './rpc.js';

type Request = BackendRequest<'recoverReply'>;

export async function findRunning(
  call: Call,
  request: BackendRequest<'resumeTurn'>,
): Promise<Reply | null> {
  const { turnKey } = request;
  const status = await call('channel_web_queue_status', request);
  const active = status.active ? textIn(status.request_id) : '';
  // The status does not see parallel turns, nor those that the core starts.
  if (turnKey && turnKey !== active) {
    const lifecycle = (await stateOf(call, request))?.lifecycle;
    if (lifecycle === 'started' || lifecycle === 'streaming') return { turnKey };
  }
  return active ? { turnKey: active } : null;
}

export async function recoverReply(call: Call, request: Request): Promise<Row | null> {
  const state = await stateOf(call, request);
  if (!state || !(request.turnKey || (await answersPrompt(call, request, state)))) return null;
  const isComplete = state.lifecycle === 'completed';
  return {
    id: replyId(textIn(state.requestId)),
    role: 'assistant',
    parts: [{ type: 'text', text: isComplete ? answerIn(state) : textIn(state.streamingText) }],
    ...(!isComplete && { metadata: { replykeep: { outcome: 'interrupted' } } }),
  };
}

/** The snapshot of the turn with the request's key, or with no key, of the latest. */
async function stateOf(call: Call, request: Request): Promise<Fields | undefined> {
  const read = async (method: string, params?: Fields): Promise<Fields | undefined> => {
    try {
      const { turnState } = await call(method, request, params);
      return isObject(turnState) ? turnState : undefined;
    } catch (error) {
      if (error instanceof ChatError && error.code === 'unsupported') return undefined;
      throw error;
    }
  };
  // Early cores keep only the latest.
  const latest = await read('threads_turn_state_get');
  if (!request.turnKey || latest?.requestId === request.turnKey) return latest;
  return read('threads_turn_state_get_turn', { request_id: request.turnKey });
}

/** A snapshot names no prompt. It must be ours if the store accounts for the turn before ours. */
async function answersPrompt(call: Call, request: Request, state: Fields): Promise<boolean> {
  const rows = objectsIn((await call('threads_messages_list', request)).messages);
  const previous = rows.at(-2);
  return (
    state.lifecycle === 'completed' &&
    request.prompt !== undefined &&
    rows.at(-1)?.id === request.prompt.id &&
    (previous === undefined || turnKeyOf(previous) !== undefined) &&
    rows.every((row) => turnKeyOf(row) !== state.requestId)
  );
}

/** `streamingText` spans all rounds. The transcript tells them apart, but cuts long ones short. */
function answerIn({ streamingText, transcript, iteration }: Fields): string {
  const whole = textIn(streamingText);
  const narration = objectsIn(transcript)
    .filter(({ kind, round }) => kind === 'narration' && Number(round) < Number(iteration))
    .map(({ text }) => textIn(text))
    .join('');
  return whole.startsWith(narration) ? whole.slice(narration.length) : whole;
}
