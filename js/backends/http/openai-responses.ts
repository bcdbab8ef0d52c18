import type { Body } from '../../core/backend.js';
import {
  argumentsOf,
  type BuildRequest,
  contentOf,
  isClientCall,
  nameOf,
  type Piece,
  plainTextOf,
  resultOf,
  stepsOf,
} from './history.js';

export const openAiResponses: BuildRequest = ({ messages }, body) => ({
  ...body,
  stream: true,
  input: messages.flatMap((message) =>
    message.role === 'assistant'
      ? stepsOf(message).flatMap((step) => toItems(step, body.store !== false))
      : { role: message.role, content: contentOf(message, toFile, 'input_text') },
  ),
});

function toFile(file: Piece): Body {
  const { url, mediaType, filename = 'file' } = file;
  const text = plainTextOf(file);
  if (text) return { type: 'input_text', text };
  if (mediaType.startsWith('image')) return { type: 'input_image', image_url: url, detail: 'auto' };
  const source = url.startsWith('data:') ? { filename, file_data: url } : { file_url: url };
  return { type: 'input_file', ...source };
}

function toItems(step: Piece[], isStored: boolean): Body[] {
  const [items, answers]: [Body[], Body[]] = [[], []];
  // Reasoning is refused without the item that followed it, which the server knows by its id.
  let thoughts: Body[] = [];
  for (const part of step) {
    const item = toItem(part, answers);
    if (item) {
      items.push(...(item.id ? thoughts : []), item);
      thoughts = [];
    } else if (part.type === 'reasoning') {
      addThought(thoughts, part, isStored);
    }
  }
  return [...items, ...answers];
}

/** One item may have several summaries, and each of them is a part. */
function addThought(thoughts: Body[], part: Piece, isStored: boolean): void {
  const { text, providerMetadata } = part;
  const { itemId: id, reasoningEncryptedContent: sealed, field } = providerMetadata?.openai ?? {};
  // A server that stores nothing can do nothing with an id alone.
  if (!id || !(isStored || sealed || (field && text))) return;
  if (thoughts.at(-1)?.id !== id) {
    thoughts.push({ type: 'reasoning', id, summary: [], encrypted_content: sealed ?? undefined });
  }
  const thought = thoughts.at(-1) as { summary: Body[]; content?: Body[] };
  if (text && field) thought.content = [{ type: 'reasoning_text', text }];
  else if (text) thought.summary.push({ type: 'summary_text', text });
}

/** Adds to `answers` what the client says to the item. */
function toItem(part: Piece, answers: Body[]): Body | undefined {
  const { text, approval, toolCallId: call_id } = part;
  const notes = (part.providerMetadata ?? part.callProviderMetadata)?.openai ?? {};
  const { itemId: id, phase, namespace, request } = notes;
  if (part.type === 'text' && text) {
    const content = [{ type: 'output_text', text, annotations: [] }];
    const rest = id ? { type: 'message', id, status: 'completed', content } : { content: text };
    return { role: 'assistant', phase: phase ?? undefined, ...rest };
  }
  if (isClientCall(part)) {
    const isCustom = notes.type === 'custom_tool_call';
    const type = isCustom ? notes.type : 'function_call';
    const input = typeof part.input === 'string' ? part.input : '';
    answers.push({ type: `${type}_output`, call_id, output: resultOf(part) });
    const given = isCustom ? { input } : { arguments: argumentsOf(part) };
    return { type, id, call_id, name: nameOf(part), namespace, ...given };
  }
  const made = part.resultProviderMetadata?.openai ? (part.output as Body) : undefined;
  if (!request) return made;
  const { approved: approve = false, reason } = approval ?? {};
  answers.push({ type: 'mcp_approval_response', approval_request_id: call_id, approve, reason });
  if (made) answers.push(made);
  return request as Body;
}
