import type { Body } from '../../core/backend.js';
import type { UIMessage } from '../../generated/types.js';
import {
  type BuildRequest,
  base64Of,
  contentOf,
  hasOutput,
  isCall,
  type Piece,
  piecesOf,
  resultOf,
  stepsOf,
  textOf,
  toToolCall,
} from './history.js';

interface Entry extends Body {
  content?: string;
  toolCalls?: Body[];
}

export const agUi: BuildRequest = ({ id, turnId, messages }, body) => {
  const { state = {}, tools = [], context = [], parentRunId, resume, ...rest } = body;
  const { forwardedProps, ...others } = rest;
  const open = openInterrupts(messages);
  const answers = open.map(({ approval, data }) => {
    const { id: interruptId = data?.id, approved, reason } = approval ?? {};
    if (approved === undefined) return { interruptId, status: 'cancelled' };
    return { interruptId, status: 'resolved', payload: { approved, reason } };
  });
  return {
    threadId: id,
    runId: turnId,
    protocolVersion: '1.0',
    parentRunId,
    state,
    tools,
    context,
    forwardedProps: { ...others, ...(forwardedProps as Body) },
    resume: resume ?? (answers[0] && answers),
    messages: messages.flatMap((message) => {
      const { id, role } = message;
      if (role === 'assistant') return toMessages(message, open);
      const content = role === 'user' ? contentOf(message, toFile) : textOf(piecesOf(message));
      return { id, role, content };
    }),
  };
};

function toFile(file: Piece): Body {
  const value = base64Of(file);
  return {
    type: /^(image|audio|video)/.exec(file.mediaType)?.[0] ?? 'document',
    source: { type: value ? 'data' : 'url', value: value || file.url, mimeType: file.mediaType },
  };
}

/** A run must answer every interrupt of the run before it, and no older one. */
function openInterrupts(messages: UIMessage[]): Piece[] {
  const reply = messages.findLast(({ role }) => role === 'assistant');
  if (!reply) return [];
  const last = stepsOf(reply).at(-1) as Piece[];
  const isAsked = (part: Piece) => part.approval && !part.resultProviderMetadata?.agUi;
  const recent = reply === messages.at(-1) && !last.some(isAsked) ? piecesOf(reply) : last;
  const calls = piecesOf(reply).filter(
    (part) => isAsked(part) && (part.state === 'approval-requested' || recent.includes(part)),
  );
  const isOther = ({ type, data }: Piece) =>
    type === 'data-interrupt' && calls.every(({ approval }) => approval?.id !== data?.id);
  return [...calls, ...last.filter(isOther)];
}

/** Gives each message the id that it was streamed with, by which a server knows that it has it. */
function toMessages(reply: UIMessage, open: Piece[]): Body[] {
  const entries = new Map<unknown, Entry>();
  const entry = (role: string, id: unknown): Entry => {
    // Some servers give a message and its reasoning one id.
    const key = role + id;
    return entries.get(key) ?? (entries.set(key, { id, role }).get(key) as Entry);
  };
  for (const [index, step] of stepsOf(reply).entries()) {
    let speaker: unknown = entries.size > 0 ? `${reply.id}-${index}` : reply.id;
    for (const part of step) {
      const notes = (part.providerMetadata ?? part.callProviderMetadata)?.agUi;
      const { messageId, encryptedValue } = notes ?? {};
      if (isCall(part)) {
        const owner = entry('assistant', messageId ?? speaker);
        owner.toolCalls = [...(owner.toolCalls ?? []), { ...toToolCall(part), encryptedValue }];
      } else if (part.type === 'text' || (part.type === 'reasoning' && messageId)) {
        if (part.type === 'text') speaker = messageId ?? speaker;
        const owner =
          part.type === 'text' ? entry('assistant', speaker) : entry('reasoning', messageId);
        Object.assign(owner, { content: (owner.content ?? '') + part.text, encryptedValue });
      }
    }
    // The answer to an interrupt goes in `resume`, and the agent gives the result.
    for (const call of step.filter((it) => isCall(it) && (hasOutput(it) || !open.includes(it)))) {
      const { toolCallId, resultProviderMetadata: notes } = call;
      const content = resultOf(call);
      const result = { toolCallId, content, error: hasOutput(call) ? undefined : content };
      const id = notes?.agUi?.messageId ?? `${reply.id}-${index}-${toolCallId}`;
      entries.set(call, { id, role: 'tool', ...result });
    }
  }
  return [...entries.values()];
}
