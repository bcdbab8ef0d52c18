import type { Role, UIMessage } from '../generated/types.js';
import { type Attachments, toFileParts } from './attachments.js';
import { checkId, describe, isObject } from './check.js';
import { ChatError } from './errors.js';
import type { MessagePart } from './parts.js';
import type { AnyMessage } from './typed-message.js';

/** With `messageId`, it is a new version of that prompt. */
export type Prompt<M extends AnyMessage = UIMessage> = {
  id?: string;
  messageId?: string;
  metadata?: M['metadata'];
} & (
  | { text: string; files?: Attachments }
  | { files: Attachments }
  // Any role, so that a whole message fits. A reply's is refused when it is sent.
  | { role?: Role; parts: M['parts'] }
);

/** What a snapshot adds to a message that is sent again. It is not for the server. */
const STATUS_FIELDS = [
  'serverId',
  'outcome',
  'save',
  'version',
  'queued',
  'finishReason',
  'rawFinishReason',
  'usage',
];

function refuse(problem: string): never {
  throw new ChatError('invalid-argument', `sendMessage ${problem}`);
}

/** Takes the forms of the AI SDK's `sendMessage`. The machine checks the parts themselves. */
export function toMessage(prompt: Prompt | string, generateId: () => string): UIMessage {
  const given: unknown = typeof prompt === 'string' ? { text: prompt } : prompt;
  if (!isObject(given)) refuse(`takes { text } or { parts }, not ${describe(given)}.`);
  const { id, role = 'user', text, files, parts, metadata, messageId: edits, ...rest } = given;
  if (role !== 'user' && role !== 'system') refuse(`cannot send the role ${describe(role)}.`);
  if (parts !== undefined && (text ?? files) !== undefined) {
    refuse('takes `text` and `files`, or `parts`, not both.');
  }
  const content = parts ?? toParts(text, files ?? []);
  if (!Array.isArray(content) || content.length === 0) {
    refuse(`takes { text } or { parts }, but got { ${Object.keys(given).join(', ')} }.`);
  }
  // A whole message may have fields of the host's own. Beside `text`, one is a mistake.
  const extra = Object.entries(rest).filter(([field]) => !STATUS_FIELDS.includes(field));
  if (parts === undefined && extra[0]) {
    refuse(`has no field '${extra[0][0]}'. Use \`metadata\`, or \`body\` in its second argument.`);
  }
  return {
    ...Object.fromEntries(extra),
    id: checkId('A message id', id === undefined || id === edits ? generateId() : id),
    role,
    parts: content as MessagePart[],
    ...(metadata === undefined ? {} : { metadata }),
  };
}

function toParts(text: unknown, files: unknown): unknown[] {
  const parts = toFileParts(files);
  if (!parts)
    refuse(
      "takes `files` as a FileList, or an array of Files or of { type: 'file', mediaType, url }.",
    );
  if (text === undefined) return parts;
  if (typeof text !== 'string') refuse(`takes \`text\` as a string, not ${describe(text)}.`);
  return [...parts, { type: 'text', text }];
}

/** `crypto.randomUUID` is missing on pages that are served over plain HTTP. */
export function randomUuid(): string {
  const digits = crypto.getRandomValues(new Uint8Array(36));
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (slot, index: number) => {
    const digit = (digits[index] as number) % 16;
    return (slot === 'x' ? digit : 8 + (digit % 4)).toString(16);
  });
}
