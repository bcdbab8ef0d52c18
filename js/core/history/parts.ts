// The parts of a row, as other libraries and older AI SDKs write them, in today's AI SDK's shape.

import { isObject } from '../check.js';

export type Fields = Record<string, unknown>;

/** The type of a call's result, until it has been put into its call. */
export const RESULT = 'result';

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});

/** What JSON would make of an instance of an ORM's class. */
export const withoutClass = (value: unknown): unknown =>
  (value as { toJSON?(): unknown } | null | undefined)?.toJSON?.() ?? value;

export const listOf = (value: unknown): Fields[] =>
  Array.isArray(value) ? value.filter(isObject) : [];

export function prose(type: string, text: unknown): Fields | undefined {
  return typeof text === 'string' ? { type, text } : undefined;
}

export function parsed(json: unknown): unknown {
  try {
    return typeof json === 'string' ? JSON.parse(json) : json;
  } catch {
    return undefined;
  }
}

export function file(url: unknown, mediaType: unknown, filename?: unknown): Fields | undefined {
  if (typeof url !== 'string') return undefined;
  return { type: 'file', url, mediaType, filename: filename ?? undefined };
}

function image({ image, image_url: link = image }: Fields): Fields | undefined {
  const url = fieldsOf(link).url ?? link;
  return file(url, /^data:([^;,]*)/.exec(String(url))?.[1] ?? 'image/*');
}

/** An item of `content`, which may have fields that no AI SDK route takes. */
export function plainText({ text, content }: Fields): Fields | undefined {
  return prose('text', fieldsOf(text).value ?? text ?? content);
}

export function toCall(given: Fields): Fields {
  const call = { ...given, ...fieldsOf(given.function) };
  const { id, toolCallId = id, name, toolName = name, args, result, output = result } = call;
  const input = call.input ?? args ?? parsed(call.arguments || '{}');
  const isWhole = input !== undefined && call.state !== 'partial-call';
  const waiting = isWhole ? 'input-available' : 'input-streaming';
  const state = output === undefined ? waiting : 'output-available';
  const rawInput = isWhole ? undefined : call.arguments;
  return { type: `tool-${toolName ?? ''}`, toolCallId, state, input, rawInput, output };
}

export function toResult(given: Fields): Fields {
  const { content, result = content, output = result, error } = given;
  const toolCallId = given.toolCallId ?? given.tool_call_id ?? given.tool_use_id;
  if (!(error || given.is_error || given.status === 'error')) {
    return { type: RESULT, toolCallId, state: 'output-available', output };
  }
  const reason = error || output;
  const errorText = typeof reason === 'string' ? reason : JSON.stringify(reason);
  return { type: RESULT, toolCallId, state: 'output-error', errorText };
}

/** By a part's `type`. Each gives nothing for a part that is not in the shape that it knows. */
const TRANSLATIONS = new Map<unknown, (part: Fields) => Fields | undefined>(
  Object.entries({
    text: (part: Fields) => (typeof part.text === 'string' ? undefined : plainText(part)),
    input_text: plainText,
    output_text: plainText,
    reasoning: (part: Fields) => ('text' in part ? undefined : prose('reasoning', part.reasoning)),
    thinking: (part: Fields) => prose('reasoning', part.thinking ?? part.content),
    image,
    image_url: image,
    input_image: image,
    file: ({ url, mimeType, data }: Fields) =>
      !url && mimeType && data ? file(`data:${mimeType};base64,${data}`, mimeType) : undefined,
    source({ source }: Fields) {
      const { id: sourceId, url, title } = fieldsOf(source);
      return url ? { type: 'source-url', sourceId, url, title: title ?? undefined } : undefined;
    },
    'tool-invocation': ({ toolInvocation }: Fields) => toCall(fieldsOf(toolInvocation)),
    'tool-call': toCall,
    tool_use: toCall,
    'tool-result': toResult,
    tool_result: toResult,
  }),
);

/** The same object if it needs no change, or cannot be read. */
export function toPart(part: Fields): Fields {
  // Today's SDK gives the type 'tool-result' to a call of the tool named 'result'.
  const isCall = part.toolCallId && /^(input|output|approval)-/.test(String(part.state));
  return (!isCall && TRANSLATIONS.get(part.type)?.(part)) || part;
}
