// One turn of AutoBot's workflow: the frames that it streams, and the rows that it leaves.

import { randomUUID } from 'node:crypto';
import type { Model } from '../double.ts';
import type { Row } from './merge.ts';

export interface Frame {
  id: string;
  type: string;
  content: string;
  metadata: Record<string, unknown>;
}

export interface TurnRecord {
  /** In the order in which they were watched. */
  rows: (Row & { wasStreamed: boolean })[];
  answer: string;
}

const MODEL = 'demo-7b';

/**
 * Plays the model's next reply. A tool named `respond` says its output in the model's stead, and
 * any other runs in the terminal. What a narration has after `</TOOL_CALL>` is never streamed.
 */
export async function runTurn(
  model: Model,
  prompt: string,
  emit: (frame: Frame) => void,
): Promise<TurnRecord> {
  const reply = model.generate(prompt);
  const knowledge = (reply.citations ?? []).map(({ title, snippet }, index) => ({
    type: 'knowledge_base',
    id: `chunk-${index + 1}`,
    title,
    source: `kb/${title}.md`,
    content: snippet,
    score: 0.9,
  }));
  const citations = [...knowledge, { type: 'llm_training', title: 'Training data', source: 'LLM' }];
  const rows: TurnRecord['rows'] = [];
  let iteration = 0;

  /** Starts a streamed message, and returns what extends it. */
  function open(type: string): (piece: string) => string {
    const id = randomUUID();
    let content = '';
    return (piece) => {
      content += piece;
      const chunk = { message_type: 'llm_response_chunk', display_type: type, operation: 'stream' };
      const metadata = { ...chunk, message_id: id, version: content.length, streaming: true };
      emit({ id, type, content, metadata: { ...metadata, model: MODEL, citations } });
      return id;
    };
  }

  function whole(type: string, content: string, metadata: Frame['metadata'] = {}): void {
    emit({ id: randomUUID(), type, content, metadata });
    const sender = type === 'terminal_output' ? 'system' : 'assistant';
    rows.push({ sender, text: content, messageType: type, metadata, wasStreamed: false });
  }

  function endPass(output: string, isLast: boolean): void {
    iteration += 1;
    if (!output.trim()) return;
    const sources = knowledge.map(({ title, source, score, id }) => {
      return { title, path: source, score, chunk_id: id };
    });
    rows.push({
      sender: 'assistant',
      text: output.trim(),
      messageType: 'response',
      metadata: {
        message_type: 'llm_response',
        streamed: true,
        model: isLast ? MODEL : '',
        iteration,
      },
      sources: isLast ? sources : [],
      wasStreamed: true,
    });
  }

  let thinking = '';
  if (reply.reasoning) {
    // A message ends only once the tag is whole, so the start of the tag stays in it.
    open('response')('[THOUGHT');
    const think = open('thought');
    think(reply.reasoning);
    const metadata = { message_id: think('[/THOUGHT'), completed_type: 'thought' };
    emit({ id: randomUUID(), type: 'segment_complete', content: '', metadata });
    thinking = `[THOUGHT]${reply.reasoning}[/THOUGHT]`;
  }
  if (reply.tool) {
    const { name, input, output, narration = '' } = reply.tool;
    const [said = '', unsaid = ''] = narration.split('</TOOL_CALL>');
    const call = `<TOOL_CALL name="${name}" params='${JSON.stringify(input)}'>${name}</TOOL_CALL>`;
    const say = open('response');
    for (const piece of [said, call.slice(0, 5), call.slice(5, 20), call.slice(20)]) say(piece);
    endPass(thinking + said + call + unsaid, !reply.text);
    thinking = '';
    if (name === 'respond') {
      whole('response', output, { message_type: 'respond_tool' });
    } else {
      whole('terminal_command', name, { input });
      whole('terminal_output', output);
    }
  }
  const say = open('response');
  for await (const word of reply.words) say(word);
  endPass(thinking + reply.text, true);
  if (reply.error) whole('error', reply.error, { error: true });
  return { rows, answer: reply.text };
}
