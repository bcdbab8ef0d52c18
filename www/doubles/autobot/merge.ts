// The two ways in which AutoBot loses rows: the merge of a save, and the clean-up of a cold read.

export interface Row {
  id?: string;
  sender?: string;
  text?: string;
  content?: string;
  messageType?: string;
  type?: string;
  timestamp?: unknown;
  [field: string]: unknown;
}

const PROSE_TYPES = ['response', 'llm_response', 'llm_response_chunk'];
const STREAMING_TYPES = [
  ...PROSE_TYPES,
  'terminal_command',
  'terminal_output',
  'command_approval_request',
  'terminal_interpretation',
];
const RUN_GAP_MS = 120_000;

export const textOf = (row: Row): string => row.text || row.content || '';
export const typeOf = (row: Row): string => row.messageType ?? row.type ?? 'default';

export function mergeSave(stored: Row[], posted: Row[]): Row[] {
  const signatures = new Set(posted.map(signatureOf));
  const isStreaming = (row: Row): boolean => STREAMING_TYPES.includes(typeOf(row));
  const isReplaced = (row: Row): boolean =>
    signatures.has(signatureOf(row)) || posted.some(({ id }) => id && id === row.id);
  const isOutdone = (row: Row): boolean =>
    isStreaming(row) &&
    [...stored, ...posted].some(
      (it) => isStreaming(it) && it.sender === row.sender && textOf(it).length > textOf(row).length,
    );
  const survivors = stored.filter((row) => !isReplaced(row) && !isOutdone(row));
  try {
    return collapseRuns([...survivors, ...posted], STREAMING_TYPES);
  } catch {
    return posted;
  }
}

export function cleanOnColdRead(stored: Row[]): Row[] {
  const isRepeat = (row: Row, index: number): boolean =>
    row.sender === 'user' &&
    stored.slice(0, index).some((earlier) => signatureOf(earlier) === signatureOf(row));
  return collapseRuns(
    stored.filter((row, index) => !isRepeat(row, index)),
    PROSE_TYPES,
  );
}

function signatureOf(row: Row): string {
  if (row.sender === 'user') return `user ${textOf(row).slice(0, 200)}`;
  if (row.sender !== 'assistant') return `id ${row.id}`;
  return `assistant ${typeOf(row)} ${textOf(row).trim().slice(0, 300)}`;
}

/** Each run's longest row goes behind all other rows, so it loses a tie in the sort. */
function collapseRuns(rows: Row[], types: string[]): Row[] {
  const timeOf = (row: Row): number => Date.parse(String(row.timestamp));
  const longest: Row[] = [];
  rows.forEach((row, index) => {
    if (!types.includes(typeOf(row))) return;
    const previous = rows[index - 1];
    const continuesRun =
      previous &&
      types.includes(typeOf(previous)) &&
      !(Math.abs(timeOf(row) - timeOf(previous)) > RUN_GAP_MS);
    const rival = continuesRun ? longest.pop() : undefined;
    longest.push(rival && textOf(rival).length >= textOf(row).length ? rival : row);
  });
  return [...rows.filter((row) => !types.includes(typeOf(row))), ...longest].sort(byTimestamp);
}

function byTimestamp({ timestamp: a = '' }: Row, { timestamp: b = '' }: Row): number {
  if (typeof a !== 'string' || typeof b !== 'string') throw new TypeError('Not comparable');
  return a < b ? -1 : a > b ? 1 : 0;
}
