import type { Body } from '../../core/backend.js';
import { isImage, isPdf } from './files.js';
import {
  type BuildRequest,
  base64Of,
  isClientCall,
  listOf,
  type Piece,
  piecesOf,
  resultOf,
  textOf,
  toToolCall,
} from './history.js';
import { refuseOpenReply, translate } from './model-apis.js';

export const openAiChat: BuildRequest = ({ messages }, body) => {
  // DeepSeek needs the field in every reply. A server that never sent it may refuse it.
  const hasField = messages.flatMap(piecesOf).some((it) => notesOf(it).field);
  const toStep = (step: Piece[]) => toMessages(step, hasField);
  // Mistral and strict chat templates refuse a prompt that does not follow a reply.
  const own = translate(messages, toFile, toStep).flatMap<Body>((message, index, list) =>
    message.role === 'user' && /user|tool/.test(list[index - 1]?.role as string)
      ? [...toStep([{ type: 'text', text: '(No reply.)' } as Piece]), message]
      : message,
  );
  return {
    ...body,
    stream: true,
    // OpenAI reports no usage without it. `null` leaves it out, for a server that refuses it.
    stream_options:
      'stream_options' in body ? (body.stream_options ?? undefined) : { include_usage: true },
    messages: [...listOf(body.messages), ...refuseOpenReply(own)],
  };
};

const notesOf = (part: Piece): Body =>
  (part.providerMetadata ?? part.callProviderMetadata)?.openaiCompatible ?? {};

function toFile(file: Piece): Body | undefined {
  const { url, mediaType, filename = 'file' } = file;
  if (isImage(file)) return { type: 'image_url', image_url: { url } };
  const data = base64Of(file);
  if (!data) return undefined;
  if (isPdf(file)) return { type: 'file', file: { filename, file_data: url } };
  const format = /^audio.*(wav|mp3)e?$/.exec(mediaType.replace('mpeg', 'mp3'))?.[1];
  return format ? { type: 'input_audio', input_audio: { data, format } } : undefined;
}

function toDetails(part: Piece): Body[] {
  const detail = notesOf(part).detail as Body | undefined;
  // These refuse their own reasoning if it was cut before its signature.
  if (
    !detail ||
    (detail.text && !detail.signature && /^(anthropic|google)/.test(`${detail.format}`))
  ) {
    return [];
  }
  // A detail holds only a piece of the text.
  return [
    part.text && !detail.data
      ? { ...detail, [detail.summary ? 'summary' : 'text']: part.text }
      : detail,
  ];
}

function toMessages(step: Piece[], hasField: boolean): Body[] {
  const [content, calls, details] = [
    textOf(step),
    step.filter(isClientCall),
    step.flatMap(toDetails),
  ];
  const message: Body = { role: 'assistant', content: content || null };
  if (details[0]) message.reasoning_details = details;
  if (hasField) message.reasoning_content = textOf(step, 'reasoning');
  if (!calls[0]) return content ? [message] : [];
  message.tool_calls = calls.map((call) => ({
    ...toToolCall(call),
    extra_content: notesOf(call).extra_content,
  }));
  return [
    message,
    ...calls.map((it) => ({ role: 'tool', tool_call_id: it.toolCallId, content: resultOf(it) })),
  ];
}
