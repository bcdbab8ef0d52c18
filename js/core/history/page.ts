// An answer of `loadMessages`, in any common envelope, as the one shape that the machine reads.

import { isObject } from '../check.js';
import { ChatError } from '../errors.js';
import { fieldsOf, withoutClass } from './parts.js';
import { toRows } from './rows.js';

/** The names of the rows, if there is no `messages`. */
const LISTS = ['data', 'items'];

/** The names under which servers say whether there are rows before these. */
const OLDER_MARKS = ['hasOlder', 'has_older', 'hasMore', 'has_more', 'hasPreviousPage'];

/** The names of a way to more rows. With none, there may still be rows in the other direction. */
const CURSORS = [
  'nextCursor',
  'next_cursor',
  'nextPageToken',
  'next_page_token',
  'hasNextPage',
  'has_next',
  'next',
  'previous',
];

const TOTALS = ['total', 'totalCount', 'total_count', 'count'];

/** Where those names are, if not beside the rows. */
const ENVELOPES = ['pagination', 'pageInfo', 'page_info', 'meta'];

export interface Page {
  messages: unknown[];
  /** How many more rows the store gave, which are now inside those. */
  folded: number;
  hasOlder?: boolean | undefined;
  total?: number | undefined;
  metadata?: unknown;
}

export function toPage(answer: unknown): Page {
  const history = withoutClass(answer);
  const outer = fieldsOf(history);
  const page = outer.messages ? outer : { ...outer, ...fieldsOf(outer.data) };
  const rows = rowsOf(history, page);
  const places = [page, ...ENVELOPES.map((name) => fieldsOf(page[name]))];
  const valuesOf = (names: string[]) =>
    names.flatMap((name) => places.filter((place) => name in place).map((place) => place[name]));
  const mark = valuesOf(OLDER_MARKS).find((value) => value !== null && value !== undefined);
  const cursors = valuesOf(CURSORS).filter((value) => value !== undefined);
  const byCursor = cursors.some(isSet) || (cursors.length > 0 && !rows[0] ? false : undefined);
  // Postgres drivers give a count as text.
  const total = valuesOf(TOTALS).find((value) => /^\d{1,9}$/.test(String(value)));
  const messages = toRows(rows);
  return {
    messages,
    folded: rows.length - messages.length,
    hasOlder: mark === undefined ? byCursor : isSet(mark),
    total: total === undefined ? undefined : Number(total),
    metadata: page.metadata,
  };
}

function rowsOf(history: unknown, page: Record<string, unknown>): unknown[] {
  const named = page.messages ? [page.messages] : LISTS.map((name) => page[name]);
  const [rows, other] = (isObject(history) ? named : [history ?? []]).filter(Array.isArray);
  if (rows && !other) return rows;
  const found = isObject(history) ? `{ ${Object.keys(history).join(', ')} }` : typeof history;
  const problem = `The history is neither an array of messages nor { messages }, but ${found}.`;
  throw new ChatError('invalid-response', problem);
}

function isSet(mark: unknown): boolean {
  return !/^(null|false|0|)$/.test(String(mark));
}
