// The core's snapshot of each turn. Before the fix, it is the only other copy of a missed reply.

import type { BackendRequest, Row } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { isArtifactRow } from './artifacts.js';
import { replyId, turnKeyOf } from './rows.js';
import { type Call, type Fields, objectsIn, textIn, unlessUnsupported } from './rpc.js';

type Request = BackendRequest<'recoverReply'>;

export async function findRunning(
  call: Call,
  request: BackendRequest<'resumeTurn'>,
): Promise<{ turnKey: string } | null> {
  const { turnKey } = request;
  const status = await unlessUnsupported(call('channel_web_queue_status', request));
  const active = status?.active ? textIn(status.request_id) : '';
  // Early cores have no status, and it does not see parallel turns, nor those that the core starts.
  if (!status || (turnKey && turnKey !== active)) {
    const state = await stateOf(call, request);
    const isRunning = state?.lifecycle === 'started' || state?.lifecycle === 'streaming';
    if (isRunning) return { turnKey: turnKey ?? textIn(state.requestId) };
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
    const answer = await unlessUnsupported(call(method, request, params));
    return isObject(answer?.turnState) ? answer.turnState : undefined;
  };
  // Early cores keep only the latest.
  const latest = await read('threads_turn_state_get');
  if (!request.turnKey || latest?.requestId === request.turnKey) return latest;
  return read('threads_turn_state_get_turn', { request_id: request.turnKey });
}

/** A snapshot names no prompt. It must be ours if the store accounts for the turn before ours. */
async function answersPrompt(call: Call, request: Request, state: Fields): Promise<boolean> {
  const { messages } = await call('threads_messages_list', request);
  const rows = objectsIn(messages).filter((row) => !isArtifactRow(row));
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
