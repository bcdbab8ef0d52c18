// A thread as an AI SDK route accepts it, whichever version of the SDK checks it.

import type { MessagePart } from '../../core/parts.js';
import type { RowMarks, UIMessage } from '../../generated/types.js';
import { nameOf, type Piece, piecesOf } from './history.js';

/** A row that the runtime could not read may have any shape, and goes as it came. */
export function forAiSdk(message: UIMessage, index: number, all: UIMessage[]): UIMessage {
  if (message?.role !== 'assistant' || !Array.isArray(message.parts)) return message;
  const parts = piecesOf(message).map(toPart) as unknown as MessagePart[];
  const { replykeep: marks, ...own } = (message.metadata ?? {}) as { replykeep?: RowMarks };
  // Only a server that knows our marks gives a turn's key. Any other may refuse them.
  if (!marks?.outcome || marks.turnKey) return { ...message, parts };
  // This is how the SDK's client leaves half a reply, so a stored copy does not pass for whole.
  const last = parts.findLastIndex((part) => part?.text);
  if (all[index + 1] && parts[last])
    parts[last] = { ...parts[last], state: 'streaming' } as MessagePart;
  return { ...message, parts, metadata: Object.keys(own).length ? own : undefined };
}

function toPart(part: Piece & { id?: unknown }): Piece {
  // Older servers refuse the id, and none has a use for it.
  if (part?.type === 'reasoning') return { ...part, id: undefined } as Piece;
  if (part?.state !== 'output-error') return part;
  const { errorText = '', ...call } = part;
  // The provider gave no result, and refuses its call without one. In this state, that is left out.
  if (call.providerExecuted && !call.approval && /^The call was interrupted/.test(errorText)) {
    return { ...call, state: 'input-streaming' };
  }
  // Early releases check even a failed call's input against its tool's schema, unless it is dynamic.
  const isInvalid = ('rawInput' in call && 'input' in call) || /^Invalid input/.test(errorText);
  // Pydantic AI refuses a dynamic call's `rawInput`.
  const { rawInput, ...rest } = part;
  return isInvalid
    ? { input: rawInput, ...rest, type: 'dynamic-tool', toolName: nameOf(part) }
    : part;
}
