import type { Body } from '../../core/backend.js';
import { isImage, plainTextOf } from './files.js';
import {
  argumentsOf,
  type BuildRequest,
  base64Of,
  isCall,
  isClientCall,
  listOf,
  nameOf,
  type Piece,
  resultOf,
} from './history.js';
import { outputOf, refuseOpenReply, translate } from './model-apis.js';

/** Whether the item with this `call_id`, which the decoder kept as it came, may go back. */
type IsSent = (callId: unknown) => unknown;

export const openAiResponses: BuildRequest = ({ messages }, body) => {
  const { input, store } = body;
  function toStep(step: Piece[], reply: Piece[], isContinued: boolean): Body[] {
    const kept = reply.map((part) => notesOf(part).item as Body | undefined);
    // A call is refused without its output. A program waits for the results of its own calls.
    return toItems(step, store !== false, (id) => {
      const [call, output] = kept.filter((item) => item?.call_id === id);
      return output ?? (isContinued && call?.type === 'program');
    });
  }
  const own = translate(messages, toFile, toStep, 'input_text');
  const given = typeof input === 'string' ? [{ role: 'user', content: input }] : listOf(input);
  return { ...body, stream: true, input: [...given, ...refuseOpenReply(own)] };
};

const notesOf = (part: Piece): Body =>
  (part.providerMetadata ?? part.callProviderMetadata)?.openai ?? {};

function toFile(file: Piece): Body | undefined {
  const { url, mediaType, filename = 'file' } = file;
  if (isImage(file)) return { type: 'input_image', image_url: url, detail: 'auto' };
  const isDocument = /^text|pdf|json|rtf|msword|vnd\.(ms-|oasis|openxml)/.test(mediaType);
  if (!isDocument || plainTextOf(file) !== undefined) return undefined;
  const source = url.startsWith('data:') ? { filename, file_data: url } : { file_url: url };
  return { type: 'input_file', ...source };
}

function toItems(step: Piece[], isStored: boolean, isSent: IsSent): Body[] {
  const [items, answers]: [Body[], Body[]] = [[], []];
  const images = step.filter(({ type }) => type === 'file').map(base64Of);
  // Reasoning is refused without the item that followed it, which the server knows by its id.
  let thoughts: Body[] = [];
  for (const part of step) {
    const item = toItem(part, answers, isSent);
    if (item) items.push(...(item.id ? thoughts : []), item);
    // The decoder moved the image to a part of its own.
    if (item?.type === 'image_generation_call' && !('result' in item)) {
      item.result = (part.output && images.shift()) ?? null;
    }
    if (item || isCall(part) || notesOf(part).item) thoughts = [];
    if (part.type === 'reasoning') addThought(thoughts, part, isStored);
  }
  return [...items, ...answers];
}

/** One item may have several summaries, and each of them is a part. */
function addThought(thoughts: Body[], part: Piece, isStored: boolean): void {
  const { text } = part;
  const { itemId: id, reasoningEncryptedContent: sealed, field } = notesOf(part);
  // A server that stores nothing can do nothing with an id alone.
  if (!id || !(isStored || sealed || (field && text))) return;
  if (thoughts.at(-1)?.id !== id) {
    thoughts.push({ type: 'reasoning', id, summary: [], encrypted_content: sealed ?? undefined });
  }
  const thought = thoughts.at(-1) as { summary: Body[]; content?: Body[] };
  if (text && field) thought.content = [{ type: 'reasoning_text', text }];
  else if (text) thought.summary.push({ type: 'summary_text', text });
}

/** A copy without the field that only a response may have. */
function toInput({ created_by, ...item }: Body): Body {
  return item.type === 'shell_call_output'
    ? { ...item, output: (listOf(item.output) as Body[]).map(toInput) }
    : item;
}

/** Adds to `answers` what the client says to the item. */
function toItem(part: Piece, answers: Body[], isSent: IsSent): Body | undefined {
  const { text, approval, toolCallId: call_id } = part;
  const notes = notesOf(part) as Record<string, Body | undefined>;
  const { itemId: id, phase, namespace, request, item, annotations = [] } = notes;
  if (item) return !item.call_id || isSent(item.call_id) ? toInput(item) : undefined;
  if (part.type === 'text' && text) {
    const content = [{ type: 'output_text', text, annotations }];
    const rest = id ? { type: 'message', id, status: 'completed', content } : { content: text };
    return { role: 'assistant', phase: phase ?? undefined, ...rest };
  }
  if (isClientCall(part)) {
    const isCustom = notesOf(part).type === 'custom_tool_call';
    const type = isCustom ? notes.type : 'function_call';
    const input = typeof part.input === 'string' ? part.input : '';
    const program = notes.caller?.caller_id;
    const caller = !program || isSent(program) ? notes.caller : undefined;
    answers.push({ type: `${type}_output`, call_id, caller, output: resultOf(part) });
    const given = isCustom ? { input } : { arguments: argumentsOf(part) };
    return { type, id, call_id, name: nameOf(part), namespace, caller, ...given };
  }
  const made = part.resultProviderMetadata?.openai && toInput({ ...(outputOf(part) as Body) });
  if (!request) return made;
  const { approved: approve = false, reason } = approval ?? {};
  answers.push({ type: 'mcp_approval_response', approval_request_id: call_id, approve, reason });
  if (made) answers.push(made);
  return request;
}
