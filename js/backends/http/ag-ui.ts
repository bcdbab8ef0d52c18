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

/** The runtime gives `laterRowIds`, those of its further steps, if the server has stored it. */
type Reply = UIMessage & { laterRowIds?: string[] };
type Group = [Entry, ...Body[]];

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
function toMessages(reply: Reply, open: Piece[]): Body[] {
  const rename = renaming(reply);
  // Each is a message and the results of its calls, which providers want right after it.
  const groups = new Map<string, Group>();
  const group = (role: string, id: unknown, subagentRunId?: unknown): Group => {
    // Some servers give a message and its reasoning one id.
    const key = role + id;
    return groups.get(key) ?? (groups.set(key, [{ id, role, subagentRunId }]).get(key) as Group);
  };
  for (const [index, step] of stepsOf(reply).entries()) {
    let speaker: unknown = groups.size > 0 ? `${reply.id}-${index}` : reply.id;
    for (const part of step) {
      const { toolCallId, type } = part;
      const { messageId, subagentRunId, ...notes } = notesOf(part);
      const id =
        (type === 'reasoning' ? messageId : rename(messageId)) ??
        (subagentRunId ? toolCallId : speaker);
      if (isCall(part)) {
        const messages = group('assistant', id, subagentRunId);
        const [owner] = messages;
        owner.toolCalls = [...(owner.toolCalls ?? []), { ...toToolCall(part), ...notes }];
        // The agent gives the result of a call of its own, and of one that it has asked about.
        const isAgents = open.includes(part) || (part.providerExecuted && !part.errorText);
        if (hasOutput(part) || !isAgents) messages.push(toResult(part, `${reply.id}-${index}`));
      } else if (type === 'text' || (type === 'reasoning' && messageId)) {
        if (type === 'text' && !subagentRunId) speaker = id;
        const [owner] = group(type === 'text' ? 'assistant' : type, id, subagentRunId);
        Object.assign(owner, notes, { content: (owner.content ?? '') + part.text });
      }
    }
  }
  return [...groups.values()].flat();
}

function notesOf(part: Piece): Body {
  return (part.providerMetadata ?? part.callProviderMetadata)?.agUi ?? {};
}

/** A server that has stored a reply under other ids than it streamed knows it by those. */
function renaming(reply: Reply): (id: unknown) => unknown {
  const spoken = piecesOf(reply).filter(({ type }) => type !== 'reasoning');
  const streamed = [...new Set(spoken.flatMap((part) => notesOf(part).messageId ?? []))];
  const stored = [reply.id, ...(reply.laterRowIds ?? [])];
  const isRenamed = reply.laterRowIds && !stored.some((id) => streamed.includes(id));
  return (id) => (id && isRenamed ? (stored[streamed.indexOf(id)] ?? stored.at(-1)) : id);
}

function toResult(call: Piece, stepId: string): Body {
  const { toolCallId, output, resultProviderMetadata } = call;
  const { messageId, ...notes } = resultProviderMetadata?.agUi ?? {};
  // The agent's own result may be a list of text and media.
  const content = messageId && Array.isArray(output) ? output : resultOf(call);
  const error = hasOutput(call) ? undefined : content;
  const id = messageId ?? `${stepId}-${toolCallId}`;
  return { id, role: 'tool', toolCallId, content, error, ...notes };
}
