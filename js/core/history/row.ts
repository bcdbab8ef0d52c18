// One row of a history, with the `id`, `role` and `parts` of a `UIMessage`.
// Its own fields stay as they are, for a server that expects them back.

import { isObject } from '../check.js';
import {
  type Fields,
  fieldsOf,
  file,
  listOf,
  parsed,
  plainText,
  prose,
  toCall,
  toPart,
  toResult,
  withoutClass,
} from './parts.js';

/** `tool` and `reasoning` rows are then folded into the replies that they belong to. */
const ROLES = new Map([
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
  ['system', 'system'],
  ['tool', 'tool'],
  ['reasoning', 'reasoning'],
]);

/** A row with no other fields has all of its message in `parts`. */
const PLAIN_FIELDS = ['id', 'role', 'parts', 'metadata', 'createdAt'];

export type ReadRow = Fields & { parts: Fields[] };

/** Nothing if it cannot be read. */
export function toRow(given: unknown): ReadRow | undefined {
  const row = unwrap(given);
  const named = String(row.role ?? row.type).toLowerCase();
  const role = ROLES.get(named.replace(/message(chunk)?$/, ''));
  const isResult = role === 'tool' && (row.toolCallId ?? row.tool_call_id);
  const parts = isResult ? [toResult(row)] : partsOf(row);
  // Model APIs have `content` and no ids. A row with `parts` and no id is a loader's slip.
  const id = row.id ?? fieldsOf(row._id).$oid ?? row._id ?? (row.parts ? undefined : '');
  return role && parts ? { ...row, id, role, parts } : undefined;
}

/** Takes off either of the wrappers in which LangChain stores a message. */
function unwrap(given: unknown): Fields {
  const row = fieldsOf(withoutClass(given));
  if (row.lc && Array.isArray(row.id)) return { type: row.id.at(-1), ...fieldsOf(row.kwargs) };
  return !row.role && isObject(row.data) ? { type: row.type, ...row.data } : row;
}

/** Its `parts`, and whatever its other fields hold that those lack. */
function partsOf(row: Fields): Fields[] | undefined {
  const given = parsed(row.parts ?? []);
  if (!Array.isArray(given) || !given.every(isObject)) return undefined;
  const own = given.map(toPart);
  if (row.parts && Object.keys(row).every((name) => PLAIN_FIELDS.includes(name))) return own;
  const content = contentOf(row, own);
  if (!content) return undefined;
  const thought = row.reasoning || fieldsOf(row.additional_kwargs ?? row).reasoning_content;
  const before = [
    own[0] ? undefined : prose('reasoning', thought || undefined),
    ...[row.experimental_attachments, row.attachments].flatMap(listOf).map(toFile),
    ...listOf(row.toolInvocations).map(toCall),
  ];
  const calls = [row.tool_calls, row.toolCalls].flatMap(listOf).map(toCall);
  const middle = [...own, ...notAmong(own, content)];
  const parts = [...notAmong(own, before), ...middle, ...notAmong(middle, calls)];
  return parts[0] || row.parts || row.content !== undefined ? parts : undefined;
}

function contentOf({ content }: Fields, own: Fields[]): Fields[] | undefined {
  if (!content || own.some(({ type, text }) => type === 'text' && text !== '')) return [];
  // Beside parts, only a string counts: anything else there is another copy of them.
  if (own[0] && typeof content !== 'string') return [];
  if (isObject(content)) return undefined;
  const items = [content].flat().map((item) => (typeof item === 'string' ? { text: item } : item));
  if (!items.every(isObject)) return undefined;
  return items.map((item) => ((item.type ?? 'text') === 'text' && plainText(item)) || toPart(item));
}

function toFile({ url, contentType, name }: Fields): Fields | undefined {
  return file(url, contentType ?? 'application/octet-stream', name);
}

function notAmong(known: Fields[], parts: (Fields | undefined)[]): Fields[] {
  const nameOf = (part: Fields) => part.toolCallId ?? part.url;
  const isKnown = (part: Fields) => nameOf(part) && known.some((it) => nameOf(it) === nameOf(part));
  return listOf(parts).filter((part) => !isKnown(part));
}
