// What the three model APIs share in turning a thread into a request.

import type { Body } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import type { UIMessage } from '../../generated/types.js';
import { asText } from './files.js';
import { contentOf, type Piece, piecesOf, stepsOf } from './history.js';

/** `toFile` gives nothing for a file that its format has no place for. */
export function translate(
  messages: UIMessage[],
  toFile: (file: Piece) => Body | undefined,
  toStep: (step: Piece[], reply: Piece[], isContinued: boolean) => Body[],
  type = 'text',
): Body[] {
  return messages.flatMap((message) => {
    const { role } = message;
    const isLast = message === messages.at(-1);
    const toPart = (file: Piece) => toFile(file) ?? { type, text: asText(file, isLast) };
    return role === 'assistant'
      ? stepsOf(message).flatMap((step) => toStep(step, piecesOf(message), isLast))
      : { role, content: contentOf(message, toPart, type) };
  });
}

/** What the server's own call gave. The decoder keeps that of a failed one as its error. */
export function outputOf(call: Piece): unknown {
  try {
    return call.output ?? JSON.parse(call.errorText as string);
  } catch {
    return undefined;
  }
}

/** Given a reply with nothing to answer, OpenAI's models begin it again and do not continue it. */
export function refuseOpenReply(list: Body[]): Body[] {
  if (list.at(-1)?.role !== 'assistant') return list;
  throw new ChatError('permanent', 'This format cannot continue a reply. Send a prompt.');
}
