import type { Body } from '../../core/backend.js';
import {
  type BuildRequest,
  base64Of,
  contentOf,
  isClientCall,
  listOf,
  type Piece,
  plainTextOf,
  resultOf,
  stepsOf,
  textOf,
  toToolCall,
} from './history.js';

export const openAiChat: BuildRequest = ({ messages }, body) => ({
  ...body,
  stream: true,
  // OpenAI reports no usage without it. `null` leaves it out, for a server that refuses it.
  stream_options:
    'stream_options' in body ? (body.stream_options ?? undefined) : { include_usage: true },
  messages: [
    ...listOf(body.messages),
    ...messages.flatMap((message) =>
      message.role === 'assistant'
        ? stepsOf(message).flatMap(toMessages)
        : { role: message.role, content: contentOf(message, toFile) },
    ),
  ],
});

function toFile(file: Piece): Body {
  const { url, mediaType, filename = 'file' } = file;
  const [text, data] = [plainTextOf(file), base64Of(file)];
  if (text) return { type: 'text', text };
  if (mediaType.startsWith('image')) return { type: 'image_url', image_url: { url } };
  if (mediaType.startsWith('audio') && data) {
    const format = mediaType.includes('wav') ? 'wav' : 'mp3';
    return { type: 'input_audio', input_audio: { data, format } };
  }
  return { type: 'file', file: { filename, file_data: url } };
}

function toMessages(step: Piece[]): Body[] {
  const notesOf = (part: Piece) => part.providerMetadata?.openaiCompatible;
  const [content, calls] = [textOf(step), step.filter(isClientCall)];
  const message: Body = { role: 'assistant', content: content || null };
  const details = step.flatMap((part) => {
    const detail = notesOf(part)?.detail as Body | undefined;
    // The signature came by itself, after the text that it signs.
    return detail ? [detail.signature && part.text ? { ...detail, text: part.text } : detail] : [];
  });
  if (details[0]) message.reasoning_details = details;
  if (!calls[0]) return content ? [message] : [];
  // DeepSeek needs it back with a call. A server that never sent the field may refuse it.
  if (step.some((part) => notesOf(part)?.field)) {
    message.reasoning_content = textOf(step, 'reasoning');
  }
  message.tool_calls = calls.map((call) => ({
    ...toToolCall(call),
    extra_content: call.callProviderMetadata?.openaiCompatible?.extra_content,
  }));
  return [
    message,
    ...calls.map((it) => ({ role: 'tool', tool_call_id: it.toolCallId, content: resultOf(it) })),
  ];
}
