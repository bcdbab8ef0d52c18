// Folds the rows that are no messages of their own into the replies that they belong to.

import { type Fields, RESULT } from './parts.js';
import { type ReadRow, toRow } from './row.js';

/** A row that cannot be read stays as it came, for the machine to name in its error. */
export function toRows(given: readonly unknown[]): unknown[] {
  const rows = given.map(toRow);
  const lonely = new Map<unknown, Fields>();
  return rows.flatMap((row, index) => {
    if (!row) return [given[index]];
    if (row.parts.some((part) => part.toolCallId)) {
      row.parts = row.parts.flatMap((part) => pair(lonely, part, row));
      if (row.parts.length === 0) return [];
    }
    // Some models number their calls anew in each turn.
    if (row.role === 'user' && lonely.size > 0) lonely.clear();
    return row.role === 'reasoning' ? passOn(row, rows[index + 1]) : row;
  });
}

/**
 * Puts each result into its call, whichever comes first. A result whose call is not on this page
 * is left to the older page, which begins at the same turn's prompt.
 */
function pair(lonely: Map<unknown, Fields>, given: Fields, row: ReadRow): Fields[] {
  const id = given.toolCallId;
  if (!id) return [given];
  const [part, other] = [{ ...given }, lonely.get(id)];
  const isResult = part.type === RESULT;
  if (isResult && row.toolCallId) part.resultProviderMetadata = agUiNotes(row);
  const [call, result] = isResult ? [other, part] : [part, other];
  if (call && call.type !== RESULT && result?.type === RESULT) {
    Object.assign(call, result, { type: call.type });
    lonely.delete(id);
  } else {
    lonely.set(id, part);
  }
  return isResult ? [] : [part];
}

/** Gives reasoning to the step that it led to, if the turn got that far. */
function passOn(row: ReadRow, next: ReadRow | undefined): ReadRow[] {
  const providerMetadata = agUiNotes(row);
  const parts = row.parts.map((part) => ({ providerMetadata, ...part, type: 'reasoning' }));
  if (next?.role !== 'assistant' && next?.role !== 'reasoning') {
    return [{ ...row, role: 'assistant', parts, content: undefined }];
  }
  next.parts.unshift(...parts);
  return [];
}

/** An AG-UI server knows by these that it has the row already. */
function agUiNotes({ id: messageId, encryptedValue }: Fields): Fields {
  return { agUi: { messageId, encryptedValue } };
}
