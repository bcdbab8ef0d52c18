import { checkId, describe, isObject } from './check.js';
import { ChatError } from './errors.js';
import type { Role, UIMessage } from './generated/types.js';
import type { FilePart, MessagePart } from './parts.js';

export type Prompt = { id?: string; metadata?: unknown } & (
  | { text: string; files?: FilePart[] }
  | { files: FilePart[] }
  | { role?: Exclude<Role, 'assistant'>; parts: MessagePart[] }
);

/** Takes the forms of the AI SDK's `sendMessage`. The machine checks the parts themselves. */
export function toMessage(prompt: Prompt | string, generateId: () => string): UIMessage {
  const given: unknown = typeof prompt === 'string' ? { text: prompt } : prompt;
  const refuse = (problem: string): never => {
    throw new ChatError('invalid-argument', `sendMessage ${problem}`);
  };
  if (!isObject(given)) return refuse(`takes { text } or { parts }, not ${describe(given)}.`);
  const { id, role = 'user', text, files = [], parts, metadata } = given;
  if ('messageId' in given && given.messageId !== undefined) {
    refuse('cannot edit a message: leave out `messageId`.');
  }
  if (role !== 'user' && role !== 'system') refuse(`cannot send the role ${describe(role)}.`);
  if (!Array.isArray(files)) return refuse('takes `files` as an array of file parts.');
  if (text !== undefined && parts !== undefined) refuse('takes `text` or `parts`, not both.');
  const content = parts ?? [...files, ...(text === undefined ? [] : [{ type: 'text', text }])];
  if (!Array.isArray(content) || content.length === 0) {
    refuse(`takes { text } or { parts }, but got { ${Object.keys(given).join(', ')} }.`);
  }
  if (text !== undefined && typeof text !== 'string') {
    refuse(`takes \`text\` as a string, not ${describe(text)}.`);
  }
  return {
    id: checkId('A message id', id ?? generateId()),
    role: role as Role,
    parts: content as MessagePart[],
    ...(metadata === undefined ? {} : { metadata }),
  };
}

/** `crypto.randomUUID` is missing on pages that are served over plain HTTP. */
export function randomUuid(): string {
  const digits = crypto.getRandomValues(new Uint8Array(36));
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (slot, index: number) => {
    const digit = (digits[index] as number) % 16;
    return (slot === 'x' ? digit : 8 + (digit % 4)).toString(16);
  });
}
