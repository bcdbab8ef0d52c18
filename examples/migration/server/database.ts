import type { ChatMessage } from '../lib/types';

export interface Row extends Pick<ChatMessage, 'id' | 'role' | 'parts'> {
  chatId: string;
  owner: string;
  createdAt: Date;
  model?: string;
}

declare global {
  var rowsById: Map<string, Row> | undefined;
}

// Next.js gives each route its own copy of a module.
globalThis.rowsById ??= new Map();
const rows = globalThis.rowsById;

export const findRow = (id: string) => rows.get(id);

export const rowsOf = (chatId: string) => [...rows.values()].filter((row) => row.chatId === chatId);

/** Undefined for a chat that has not begun. */
export const ownerOf = (chatId: string) => rowsOf(chatId).at(0)?.owner;

export function insert(chatId: string, owner: string, message: ChatMessage, model?: string) {
  const { id, role, parts } = message;
  if (rows.has(id)) throw new Error(`Duplicate key ${id}.`);
  rows.set(id, { id, chatId, owner, role, parts, model, createdAt: new Date() });
}

export function update(row: Row, { parts }: ChatMessage) {
  rows.set(row.id, { ...row, parts });
}

export function deleteFrom(first: Row) {
  const chat = rowsOf(first.chatId);
  for (const { id } of chat.slice(chat.indexOf(first))) rows.delete(id);
}

export function toMessage({ id, role, parts, model, createdAt }: Row): ChatMessage {
  return { id, role, parts, metadata: { model, createdAt: new Date(createdAt) } };
}
