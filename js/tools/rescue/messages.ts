// Folds records into messages. It keeps more than the runtime would, since this is the last resort:
// a message outlives a damaged header, and its later edits outlive a damaged one.

import type { MessagePart } from '../../core/parts.js';
import type { Edit, Outcome, UIMessage } from '../../generated/types.js';
import type { StoredRecord } from './database.js';

const FORMAT_VERSIONS: unknown[] = [1, 2];
/** Stands where a damaged record's text was. */
const GAP = '\uFFFD';

interface Header {
  place?: unknown;
  origin?: unknown;
  outcome?: Outcome;
  localOnly?: unknown;
  custody?: { stage?: string; guarded?: unknown; wasConfirmed?: unknown };
}

interface Posted {
  message: UIMessage;
  state?: Header;
}

/** As much of an `inbox` record as can add or erase text. */
interface Entry {
  command?: string | { send?: Posted; discard?: string; import?: { messages?: Posted[] } };
  leftovers?: { messages: Posted[] };
}

/** The device's copy of one message. */
export interface Copy {
  content: UIMessage;
  header: Header;
  position: number;
  /** By part: how many UTF-8 bytes its text had when the last edit was written. */
  lengths: Map<number, number>;
}

const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isMessage = (value: unknown): value is UIMessage =>
  typeof (value as UIMessage)?.role === 'string' && Array.isArray((value as UIMessage).parts);
const isPart = (part: MessagePart | undefined): boolean => typeof part?.type === 'string';
const size = ({ parts }: UIMessage): number => JSON.stringify(parts).length;
const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text);

const READERS = new Map([
  ['content', readMessage],
  ['header', readMessage],
  ['pack', readPack],
  ['inbox', readEntry],
]);

/** Gives each thread's copies by id. */
export function gather(records: StoredRecord[]): Map<string, Map<string, Copy>> {
  const threads = new Map<string, Map<string, Copy>>();
  // The inbox has what was done last.
  const inboxLast = (a: StoredRecord, b: StoredRecord): number =>
    Number(a.kind === 'inbox') - Number(b.kind === 'inbox');
  for (const record of [...records].sort(inboxLast)) {
    const copies = threads.get(record.thread) ?? new Map<string, Copy>();
    threads.set(record.thread, copies);
    try {
      READERS.get(record.kind)?.(copies, record);
    } catch {
      // A damaged record costs only itself.
    }
  }
  return threads;
}

function parse<T>({ version, json }: StoredRecord): T {
  if (!FORMAT_VERSIONS.includes(version)) throw new Error('It is from a later release.');
  return JSON.parse(json);
}

function readMessage(copies: Map<string, Copy>, record: StoredRecord): void {
  const copy = copies.get(record.id) ?? emptyReply(record.id);
  copies.set(record.id, copy);
  if (typeof record.position === 'number') copy.position = record.position;
  read(copy, record.kind, record.sequence, parse(record));
}

/** A header that is a list has only the parent and the position. The rest is as in the last whole one. */
function readPack(copies: Map<string, Copy>, record: StoredRecord): void {
  const members = parse<Partial<UIMessage & Copy>[]>(record);
  let whole: unknown;
  for (let index = 1; index < members.length; index += 2) {
    const [header, content] = [members[index - 1], members[index]];
    const copy = emptyReply(String(content?.id));
    copies.set(copy.content.id, copy);
    if (!Array.isArray(header)) whole = header;
    copy.position = (Array.isArray(header) ? header[1] : header?.position) ?? copy.position;
    read(copy, 'header', 0, whole);
    read(copy, 'content', 0, content);
  }
}

/** Takes the messages that a tab has posted, and that no owner of the thread has taken in. */
function readEntry(copies: Map<string, Copy>, record: StoredRecord): void {
  const { command = {}, leftovers } = parse<Entry>(record);
  if (command === 'deleteThread' || command === 'forget') copies.clear();
  if (typeof command === 'string') return;
  if (command.discard) copies.delete(command.discard);
  const posts = command.send ? [command.send] : (command.import ?? leftovers)?.messages;
  for (const { message, state = {} } of posts ?? []) {
    if (!isMessage(message)) continue;
    const known = copies.get(message.id);
    const isAhead = !known || size(message) > size(known.content);
    const posted = { ...(known ?? emptyReply(message.id)), content: message, header: state };
    if (isAhead && known?.header.custody?.stage !== 'released') copies.set(message.id, posted);
  }
}

/** Only a reply has edits, so this is what they apply to if its first record is damaged. */
function emptyReply(id: string): Copy {
  const content: UIMessage = { id, role: 'assistant', parts: [] };
  return { content, header: {}, position: Number.MAX_VALUE, lengths: new Map() };
}

function read(copy: Copy, kind: string, sequence: number, value: unknown): void {
  if (kind === 'header') {
    if (isObject(value)) copy.header = value;
  } else if (sequence > 0) {
    for (const edit of value as Edit[]) redo(copy, edit);
  } else if (isMessage(value)) {
    copy.content = { ...value, id: copy.content.id };
  }
}

function redo({ content, lengths }: Copy, edit: Edit): void {
  if ('metadata' in edit) {
    content.metadata = edit.metadata;
  } else if ('put' in edit) {
    if (!isIndex(edit.put.index) || !isPart(edit.put.part)) return;
    content.parts[edit.put.index] = edit.put.part;
    lengths.delete(edit.put.index);
  } else {
    const { index, field, at, text } = edit.append;
    if (!isIndex(index) || !isIndex(at) || typeof text !== 'string') return;
    if (field === 'text') content.parts[index] ??= { type: 'text', text: '' };
    const part = content.parts[index];
    if (!part) return;
    const before = String(part[field] ?? '');
    const length = lengths.get(index) ?? utf8(before).length;
    const bytes = utf8(text);
    part[field] = before + (at > length ? GAP + text : skip(bytes, length - at));
    lengths.set(index, Math.max(length, at + bytes.length));
  }
}

function isIndex(value: number): boolean {
  return Number.isInteger(value) && value >= 0;
}

/** Drops the bytes by which an edit overlaps the one before. */
function skip(bytes: Uint8Array, count: number): string {
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(count));
}

/** The same test as the runtime's for `listUnsaved`. */
export function isOnlyHere({ content, header }: Copy): boolean {
  const { place, outcome, custody } = header;
  const isRemoved = place === 'deleted' || outcome === 'withheld' || custody?.stage === 'released';
  return !isRemoved && !isInStore(header) && partsOf(content).some(hasSubstance);
}

/** The store holds only the line that is shown: no other version, and nothing that is missing. */
function isInStore({ place = 'line', origin, localOnly, custody }: Header): boolean {
  if (place !== 'line' || (Array.isArray(localOnly) && localOnly.includes('text'))) return false;
  // A row that was read from the store while it still streamed there.
  const isBorrowed = origin === 'store' && !custody?.guarded && !custody?.wasConfirmed;
  return (isBorrowed && custody?.stage !== 'onDevice') || custody?.stage === 'confirmed';
}

/** Damage can leave holes, and an index of any size. */
function partsOf({ parts }: UIMessage): MessagePart[] {
  return Object.values(parts).filter(isPart);
}

function hasSubstance({ type, text }: MessagePart): boolean {
  return type === 'text' || type === 'reasoning' ? Boolean(text) : type !== 'step-start';
}

/** Half a reply is marked as it would be in a store, so that it never looks whole. */
export function toMessage({ content, header: { outcome = 'complete' } }: Copy): UIMessage {
  const message = { ...content, parts: partsOf(content) };
  const { metadata = {} } = content;
  if (outcome === 'complete' || !isObject(metadata)) return message;
  return { ...message, metadata: { ...metadata, replykeep: { outcome } } };
}
