// AutoBot's rows as messages: one for each prompt, and one for all the rows of its turn.

import { isObject } from '../../core/check.js';
import type { MessagePart } from '../../core/parts.js';
import type { UIMessage } from '../../generated/types.js';
import { Entry, type Fields, stringIn, textsOf } from './content.js';

export interface Group {
  id: string;
  entries: [Entry, ...Entry[]];
}

/** A turn with no prose row goes by this id, and so does the row that repairs it. */
function replyIdFor(promptId: string): string {
  return `${promptId}-reply`;
}

export function isPrompt({ entries }: Group): boolean {
  return entries[0].sender === 'user';
}

export function groupRows(rows: Fields[]): Group[] {
  const groups: Group[] = [];
  let hasProse = false;
  for (const entry of rows.map((row) => new Entry(row))) {
    const last = groups.at(-1);
    // The server drops a prompt that repeats an earlier one, which leaves two replies side by side.
    const isNextReply = hasProse && beginsReply(entry, last?.entries.at(-1));
    if (entry.sender === 'user' || !last || (isNextReply && isPass(entry))) {
      groups.push({ id: idOf(entry), entries: [entry] });
      hasProse = false;
    } else if (isPrompt(last)) {
      groups.push({ id: replyIdFor(last.id), entries: [entry] });
    } else {
      last.entries.push(entry);
    }
    if (isPass(entry) && !hasProse) (groups.at(-1) as Group).id = idOf(entry);
    hasProse ||= isPass(entry);
  }
  return groups;
}

export function toMessage(group: Group): UIMessage {
  const { id, entries } = group;
  if (isPrompt(group))
    return { id, role: 'user', parts: [{ type: 'text', text: entries[0].text }] };
  const repair = entries.find(isRepair);
  if (repair) {
    const { watchedParts, ...metadata } = repair.metadata;
    const parts = Array.isArray(watchedParts) ? watchedParts : partsOfTurn(entries);
    // A save replaces this row, which lets a backfill complete it.
    if (isInterruptedRepair(repair)) metadata.replykeep = { ...marksOf(repair), partial: true };
    return { id, role: 'assistant', parts, metadata };
  }
  const model = entries.findLast((entry) => entry.isProse && entry.model)?.model;
  const replykeep = {
    ...(entries.at(-1)?.type === 'error' && { outcome: 'failed' }),
    // The server keeps a turn's whole messages even where it drops what was streamed.
    ...(!entries.some(isPass) && { partial: true }),
  };
  return { id, role: 'assistant', parts: partsOfTurn(entries), metadata: { model, replykeep } };
}

/**
 * The row that stores a reply, beside the rows that its turn has already. Of type `default`, which
 * the server's merge never shortens.
 */
export function toRepairRow(
  reply: UIMessage,
  prompt: Group,
  beside: Entry[],
): Fields & { id: string } {
  const stored = textsOf(beside.filter((entry) => entry.isWholeAnswer).flatMap(partsOf));
  const texts = textsOf(reply.parts).filter((text) => !stored.includes(text));
  const metadata = isObject(reply.metadata) ? reply.metadata : {};
  const sources = reply.parts.flatMap((part) =>
    part.type === 'source-document'
      ? [{ title: part.title, path: part.filename, chunk_id: part.sourceId }]
      : [],
  );
  const isPlain = reply.parts.length === 1 && texts.length === 1;
  return {
    id: replyIdFor(prompt.id),
    sender: 'assistant',
    text: texts.join('\n\n'),
    messageType: 'default',
    timestamp: prompt.entries[0].fields.timestamp,
    sources,
    metadata: { replykeep: {}, ...metadata, ...(!isPlain && { watchedParts: reply.parts }) },
  };
}

/** The `respond` tool may only repeat what the model has streamed. */
function partsOfTurn(entries: Entry[]): MessagePart[] {
  const parts: MessagePart[] = [];
  for (const entry of entries) {
    const isEcho = entry.isWholeAnswer && textsOf(parts).includes(entry.text.trim());
    parts.push(...(isEcho ? entry.sources() : partsOf(entry)));
  }
  return parts;
}

function partsOf(entry: Entry): MessagePart[] {
  if (isRepair(entry)) return [{ type: 'text', text: entry.text }];
  if (!entry.isProse) return entry.text ? [entry.toDataPart()] : [];
  const passages = entry.passages().filter(({ text }) => text);
  return [...passages.map((passage) => ({ ...passage })), ...entry.sources()];
}

function isRepair(entry: Entry): boolean {
  return entry.sender === 'assistant' && 'replykeep' in entry.metadata;
}

export function isInterruptedRepair(entry: Entry): boolean {
  return isRepair(entry) && marksOf(entry).outcome === 'interrupted';
}

function marksOf({ metadata }: Entry): Fields {
  return isObject(metadata.replykeep) ? metadata.replykeep : {};
}

/** Later versions store a pass as a row for each thought, and then one for its answer. */
function beginsReply(entry: Entry, previous: Entry | undefined): boolean {
  const isSamePass = previous?.isThinking && previous.metadata.iteration === 1;
  return isRepair(entry) || (entry.metadata.iteration === 1 && !isSamePass);
}

/** Whether a row holds what the model streamed. */
function isPass(entry: Entry): boolean {
  return entry.isProse && !entry.isWholeAnswer;
}

/** Early versions gave rows no id. */
function idOf({ fields, sender, text }: Entry): string {
  return stringIn(fields.id) || `${sender} ${fields.timestamp} ${text.length}`;
}
