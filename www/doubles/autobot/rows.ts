// The rows that each version of AutoBot stores for a turn.

import type { Row } from './merge.ts';
import { MODEL, type Pass } from './pass.ts';
import type { TurnRecord } from './turn.ts';

export type Version = 'before-fix' | 'after-fix' | 'later';

const THINKING = /\[(THOUGHT|PLANNING)\](.*?)\[\/\1\]/gs;

export function rowsToStore({ passes, citations, failure }: TurnRecord, version: Version): Row[] {
  const wholeRows = passes.flatMap(({ rows }) => rows);
  // Even a fixed server keeps no prose of a failed turn, and none that another row repeats.
  if (version === 'before-fix' || failure) return wholeRows;
  const isNew = ({ text }: Row): boolean =>
    Boolean(text) && !wholeRows.some((it) => it.sender === 'assistant' && it.text === text);
  const rows = passes.flatMap((pass, index) => [
    ...(version === 'later'
      ? splitRows(pass, index + 1)
      : [proseRow(pass.output, index + 1)]
    ).filter(isNew),
    ...pass.rows,
  ]);
  const answer = answerIn(rows);
  if (answer) {
    const documents = citations.filter(({ type }) => type === 'knowledge_base');
    answer.metadata = { ...(answer.metadata as object), model: MODEL };
    answer.sources =
      version === 'later'
        ? documents.length > 0
          ? documents
          : citations
        : documents.map(({ title, source, score, id }) => ({
            title,
            path: source,
            score,
            chunk_id: id,
          }));
  }
  return rows;
}

export function answerIn(rows: Row[]): Row | undefined {
  return rows.findLast(({ messageType }) => messageType === 'response');
}

function proseRow(text: string, iteration: number): Row {
  const metadata = { message_type: 'llm_response', streamed: true, model: '', iteration };
  return { sender: 'assistant', text: text.trim(), messageType: 'response', metadata, sources: [] };
}

/** A row for each thought, and then one for the rest, under the id that it was streamed with. */
function splitRows({ output, messageId }: Pass, iteration: number): Row[] {
  const thoughts = [...output.matchAll(THINKING)].map(([, tag = '', text = '']) => {
    const type = tag.toLowerCase();
    const metadata = { message_type: type, iteration, model: MODEL };
    return { sender: 'assistant', text: text.trim(), messageType: type, metadata, sources: [] };
  });
  const answer = output.replace(THINKING, '').replace(/<TOOL_CALL.*<\/TOOL_CALL>/s, '');
  return [...thoughts, { id: messageId, ...proseRow(answer, iteration) }];
}
