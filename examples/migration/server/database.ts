import { type ChatMessage, textOf } from '../lib/types';

export interface Row extends Pick<ChatMessage, 'id' | 'role' | 'parts'> {
  chatId: string;
  createdAt: Date;
  model?: string;
}

/** As a column would have, so that a save can fail. */
const MAX_TEXT_LENGTH = 2000;

declare global {
  var rowsById: Map<string, Row> | undefined;
}

// Next.js gives each route its own copy of a module.
globalThis.rowsById ??= new Map();
const rows = globalThis.rowsById;

export const findRow = (id: string) => rows.get(id);

export const rowsOf = (chatId: string) => [...rows.values()].filter((row) => row.chatId === chatId);

export function insert(chatId: string, { id, role, parts }: ChatMessage, model?: string) {
  if (rows.has(id)) throw new Error(`Duplicate key ${id}.`);
  if (textOf({ parts }).length > MAX_TEXT_LENGTH) throw new Error('The value is too long.');
  rows.set(id, { id, chatId, role, parts, model, createdAt: new Date() });
}

export function deleteFrom(first: Row) {
  const chat = rowsOf(first.chatId);
  for (const { id } of chat.slice(chat.indexOf(first))) rows.delete(id);
}

export function toMessage({ id, role, parts, model, createdAt }: Row): ChatMessage {
  return { id, role, parts, metadata: { model, createdAt: new Date(createdAt) } };
}
