import type { Body } from '../../core/backend.js';
import { isPdf, plainTextOf } from './files.js';
import {
  type BuildRequest,
  base64Of,
  hasOutput,
  isClientCall,
  listOf,
  nameOf,
  type Piece,
  piecesOf,
  resultOf,
  textOf,
} from './history.js';
import { outputOf, translate } from './model-apis.js';

interface Block extends Body {
  text?: string;
  caller?: { tool_id?: string };
}

/** What the decoder keeps with a part. */
interface Notes {
  signature?: string;
  redactedData?: string;
  /** A call's block, without its input. */
  block?: Block;
  /** What a `custom` part holds. */
  item?: Block;
}

export const anthropic: BuildRequest = ({ messages }, body) => {
  const given = typeof body.system === 'string' ? [toText(body.system)] : listOf(body.system);
  const own = messages.filter(({ role }) => role === 'system');
  const system = [...given, ...own.map((message) => toText(textOf(piecesOf(message))))];
  let { container } = body;
  const turns = translate(messages, toFile, (step, reply, isContinued) => {
    // Code that waits for a call's result can only go on in its container.
    const box = reply.findLast(({ kind }) => kind === 'anthropic.container');
    if (isContinued && box) container ??= notesOf(box).item?.id;
    return [
      { role: 'assistant', content: toBlocks(step, reply, isContinued) },
      { role: 'user', content: step.filter(isClientCall).map(toResult) },
    ];
  }) as { role: string; content: Block[] }[];
  const sent = turns.filter(({ role, content }) => role !== 'system' && content.length > 0);
  // The model goes on from a reply that comes last, unless that ends in white space.
  const end = sent.at(-1)?.role === 'assistant' && sent.at(-1)?.content.at(-1);
  if (end) end.text &&= end.text.trimEnd();
  return {
    // The API has no default.
    max_tokens: 4096,
    ...body,
    stream: true,
    container,
    system: own[0] ? system : body.system,
    messages: sent,
  };
};

const toText = (text: string): Block => ({ type: 'text', text });
const notesOf = (part: Piece): Notes =>
  (part.providerMetadata ?? part.callProviderMetadata)?.anthropic ?? {};
/** A call that another provider made may have an id that this one refuses. */
const idOf = (call: Piece): string => call.toolCallId.replace(/[^\w-]/g, '_');

function toFile(file: Piece): Body | undefined {
  const { url, mediaType: media_type, filename: title } = file;
  const data = base64Of(file);
  const source = data ? { type: 'base64', media_type, data } : { type: 'url', url };
  // The API finds out the type of an image that it fetches.
  if (/^image.(jpeg|png|gif|webp)$/.test(media_type) || (media_type === 'image/*' && !data)) {
    return { type: 'image', source };
  }
  if (isPdf(file)) return { type: 'document', source, title };
  const plain = { type: 'text', media_type: 'text/plain', data: plainTextOf(file) };
  return plain.data ? { type: 'document', source: plain, title } : undefined;
}

function toBlocks(step: Piece[], reply: Piece[], isContinued: boolean): Block[] {
  const callOf = (id: unknown) => reply.find(({ toolCallId }) => toolCallId === id) as Piece;
  // A server's call is refused without its result, unless the server is to run it now.
  const isSent = (call?: Piece) =>
    call && (outputOf(call) || (isContinued && call.state === 'input-available'));
  // The API does not take back the thinking of a model that handed over to another.
  const handover = step.findLastIndex((part) => notesOf(part).item?.type === 'fallback');
  const blocks = step.flatMap<Block>((part, index) => {
    const { type, text, input } = part;
    const { signature, redactedData: data, block, item, ...others } = notesOf(part);
    if (type === 'text' && text) {
      // Only a response's citations have a `file_id`.
      const citations = Object.values<Body>(others).flatMap(({ file_id, ...it }) =>
        it.cited_text ? it : [],
      );
      return { type, text, citations: citations[0] && citations };
    }
    if (signature && index > handover) return { type: 'thinking', thinking: text, signature };
    if (data && index > handover) return { type: 'redacted_thinking', data };
    const call = { ...block, input: input ?? {} };
    if (call.caller?.tool_id && !isSent(callOf(call.caller.tool_id))) call.caller = undefined;
    if (isClientCall(part)) {
      return { ...call, type: 'tool_use', id: idOf(part), name: nameOf(part) };
    }
    if (item?.tool_use_id) {
      const made = callOf(item.tool_use_id);
      return isSent(made) ? { ...item, content: outputOf(made) } : [];
    }
    if (!block) return item?.type ? { ...item } : [];
    // Version 0.1.0 kept a result's block with its call.
    const answer = part.resultProviderMetadata?.anthropic?.block as Block | undefined;
    return isSent(part) ? [call, ...(answer ? [{ ...answer, content: part.output }] : [])] : [];
  });
  // A message may not be blank, or end in thinking, as one that was stopped early would.
  const canEnd = ({ type, text }: Block) => text?.trim() ?? !/thinking/.test(`${type}`);
  return blocks.slice(0, blocks.findLastIndex(canEnd) + 1);
}

function toResult(call: Piece): Body {
  return {
    type: 'tool_result',
    tool_use_id: idOf(call),
    content: resultOf(call),
    is_error: !hasOutput(call) || undefined,
  };
}
