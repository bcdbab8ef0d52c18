import { isToolUIPart, type UIMessage } from 'ai';

/** A row without an outcome is complete. */
export type Row = UIMessage<{ replykeep?: { outcome?: string } }>;

export const outcomeOf = (row: Row): string => row.metadata?.replykeep?.outcome ?? 'complete';

export const textOf = ({ parts }: Row): string =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

const proseOf = ({ parts }: Row): string =>
  parts.map((part) => ('text' in part ? part.text : '')).join('');

/** How many of a reply's tool calls have a result, or an answer to their request for approval. */
export function answeredCalls({ parts }: Row): number {
  return parts
    .filter(isToolUIPart)
    .filter(({ state }) => state === 'approval-responded' || state.startsWith('output-')).length;
}

/** Half a reply replaces neither the whole one nor a longer half, unless it has gone on from there. */
export function mayReplace(stored: Row, row: Row): boolean {
  if (outcomeOf(row) === 'complete') return true;
  if (answeredCalls(row) > answeredCalls(stored) && row.parts.length >= stored.parts.length) {
    return true;
  }
  const addsText = proseOf(row) !== proseOf(stored) && proseOf(row).startsWith(proseOf(stored));
  if (addsText && row.parts.length > stored.parts.length) return true;
  const isCutShort = [textOf, proseOf].some(
    (of) => of(stored) !== of(row) && of(stored).startsWith(of(row)),
  );
  return outcomeOf(stored) !== 'complete' && (!isCutShort || outcomeOf(row) === 'withheld');
}
