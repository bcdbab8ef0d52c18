import type {
  Edit,
  MessagePatch,
  MessageStatus,
  MissingMessage,
  Patch,
  RowMarks,
  Save,
  ThreadState,
  UIMessage,
  VersionMark,
} from '../generated/types.js';
import type { Row } from './backend.js';
import type { ChatError } from './errors.js';
import { type PartialReader, partialReader } from './partial-json.js';
import type { MessagePart } from './parts.js';
import type { AnyMessage, ThreadMetadata } from './typed-message.js';

/** How a reply's generation ended, in the AI SDK's terms. Each is there if the stream gave it. */
interface Summary {
  finishReason?:
    | 'stop'
    | 'length'
    | 'content-filter'
    | 'tool-calls'
    | 'error'
    | 'interrupted'
    | 'other';
  rawFinishReason?: string;
  usage?: {
    inputTokens?: number;
    outputTokens?: number;
    totalTokens?: number;
    inputTokenDetails?: { cacheReadTokens?: number; cacheWriteTokens?: number };
    outputTokenDetails?: { reasoningTokens?: number };
  };
}

export type Message<M extends AnyMessage = UIMessage> = M &
  Omit<MessageStatus, 'summary' | 'version'> &
  Summary & { version: VersionMark };

const ONLY_VERSION: VersionMark = Object.freeze({ index: 0, count: 1 });

/** A message that is shown before the machine has it. */
export function provisional(message: UIMessage): Message {
  const save: Save = { state: 'pending', onDevice: false, actions: [] };
  return { ...message, outcome: 'complete', save, version: ONLY_VERSION };
}

/** The same for the rows that the host has read. */
export function seeded(rows: readonly Row[]): Message[] {
  return rows.filter((row) => Array.isArray(row?.parts)).map(fromRow);
}

/** Half a reply must not look whole here either. */
function fromRow(row: Row): Message {
  const marks = (row.metadata as { replykeep?: RowMarks } | undefined)?.replykeep;
  const outcome = marks?.outcome === 'streaming' ? 'interrupted' : (marks?.outcome ?? 'complete');
  return { ...provisional(row as UIMessage), id: String(row.id), outcome };
}

/** Which of a message's fields are ours: a store's row may have a `usage` of its own. */
const summaries = new WeakMap<Message, Summary>();

/** Immutable, and the same object until something changes. So is each message. */
export interface Snapshot<M extends AnyMessage = UIMessage>
  extends Readonly<Omit<ThreadState, 'error' | 'metadata'>> {
  readonly messages: readonly Message<M>[];
  /** Messages that the store once had and has no more. `retry` restores one, `discard` erases it. */
  readonly missing: readonly Message<M>[];
  readonly error?: ChatError | undefined;
  /** What the history said about the thread itself. The device keeps it with the messages. */
  readonly metadata?: ThreadMetadata;
}

export const EMPTY_SNAPSHOT: Snapshot = {
  messages: [],
  missing: [],
  status: 'ready',
  connection: 'online',
  loading: true,
  hasOlder: false,
};

export function patchMessages(before: readonly Message[], patch: Patch): readonly Message[] {
  if (!patch.splice && patch.messages.length === 0) return before;
  const messages = patch.splice ? spliced(before, patch.splice) : before.slice();
  for (const change of patch.messages) {
    messages[change.index] = patched(messages[change.index] as Message, change);
  }
  return messages;
}

export function toMissing({ content, status }: MissingMessage): Message {
  return patched(provisional(content), { index: 0, content, edits: [], status });
}

/** What a patch with just this edit would give, for less work. */
export function appended(
  before: readonly Message[],
  index: number,
  part: number,
  field: string,
  text: string,
): readonly Message[] {
  const [old, messages] = [before[index] as Message, before.slice()];
  const message = { ...old, parts: old.parts.slice() };
  const summary = summaries.get(old);
  if (summary) summaries.set(message, summary);
  extend(message, part, field, text);
  messages[index] = message;
  return messages;
}

/** A new message leaves a hole here, which its own patch fills. */
function spliced(before: readonly Message[], splice: NonNullable<Patch['splice']>): Message[] {
  const end = splice.start + splice.remove;
  const removed = new Map(before.slice(splice.start, end).map((message) => [message.id, message]));
  const inserted = splice.ids.map((id) => removed.get(id) as Message);
  return before.slice(0, splice.start).concat(inserted, before.slice(end));
}

function patched(before: Message, { content, edits, status }: MessagePatch): Message {
  const { serverId, outcome, save, queued, received, version = ONLY_VERSION } = status ?? before;
  const summary = status ? (status.summary as Summary | undefined) : summaries.get(before);
  const message: Message = { ...(content ?? before), outcome, save, version };
  if (received !== undefined) message.received = received;
  if (queued) message.queued = queued;
  else delete message.queued;
  // A reply that has been taken up again no longer has an end.
  const stale = content ? undefined : summaries.get(before);
  for (const field in stale) delete message[field as keyof Summary];
  if (summary) summaries.set(Object.assign(message, summary), summary);
  if (serverId === undefined) delete message.serverId;
  else message.serverId = serverId;
  for (const part of content?.parts ?? []) addInput(part);
  if (edits.length > 0) message.parts = message.parts.slice();
  for (const edit of edits) applyEdit(message, edit);
  return message;
}

/** `message` and its list of parts are fresh copies. The parts themselves are shared. */
function applyEdit(message: Message, edit: Edit): void {
  if ('append' in edit) {
    extend(message, edit.append.index, edit.append.field, edit.append.text);
  } else if ('put' in edit) {
    message.parts[edit.put.index] = edit.put.part;
    addInput(edit.put.part);
  } else {
    message.metadata = edit.metadata;
  }
}

function extend({ parts }: Message, index: number, field: string, text: string): void {
  const part = { ...parts[index] } as MessagePart;
  part[field] = `${part[field] ?? ''}${text}`;
  if (field === 'rawInput') addInput(part, readers.get(parts[index] as MessagePart), text);
  parts[index] = part;
}

/** Each has read all of its part's `rawInput`. */
const readers = new WeakMap<MessagePart, PartialReader>();

/** Gives a fresh part the `input` of a call that is still streaming. `known` lacks only `added`. */
function addInput(part: MessagePart, known?: PartialReader, added?: string): void {
  const { state, rawInput, inputEncoding } = part;
  if (state !== 'input-streaming' || typeof rawInput !== 'string') return;
  const read = known ?? partialReader();
  readers.set(part, read);
  part.input = inputEncoding === 'text' ? rawInput : read((known ? added : rawInput) as string);
}
