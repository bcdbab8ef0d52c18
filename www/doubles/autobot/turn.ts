// One turn of AutoBot's workflow: the frames that it streams, and what it has to store.

import { randomUUID } from 'node:crypto';
import type { Model, ScriptedReply } from '../double.ts';
import type { Row } from './merge.ts';
import { type Emit, type Pass, PassStream, TRAINING_DATA } from './pass.ts';

export interface TurnRecord {
  passes: Pass[];
  citations: Record<string, unknown>[];
  /** `'refused'` if the model gave nothing, and `'broken'` if its stream broke off. */
  failure?: 'refused' | 'broken';
}

const HELP = '## AutoBot Chat Commands\n\n- `/help` shows this message.';
const MOST_DRAFTS = 3;

/** The server answers a slash command itself. Returns its row. */
export function runSlashCommand(emit: Emit): Row {
  const metadata = {
    message_type: 'slash_command',
    command_type: 'help',
    success: true,
    file_paths: [],
  };
  emit({ id: randomUUID(), type: 'response', content: HELP, metadata });
  return { sender: 'assistant', text: HELP, messageType: 'slash_command', metadata: null };
}

/**
 * Plays the model's next reply, and the one after it for each draft that `isRejected`. A tool named
 * `respond` says its output in the model's stead, and any other runs in the terminal. What a
 * narration has after `</TOOL_CALL>` is never streamed.
 */
export async function runTurn(
  model: Model,
  prompt: string,
  emit: Emit,
  isRejected: () => boolean,
): Promise<TurnRecord> {
  let reply = model.generate(prompt);
  const passes: Pass[] = [];
  const citations = [...(reply.citations ?? []).map(toCitation), TRAINING_DATA];

  function whole(type: string, content: string, metadata: Record<string, unknown> = {}): void {
    emit({ id: randomUUID(), type, content, metadata });
    const sender = type === 'terminal_output' ? 'system' : 'assistant';
    passes.at(-1)?.rows.push({ sender, text: content, messageType: type, metadata });
  }

  function useTool(stream: PassStream, tool: NonNullable<ScriptedReply['tool']>): void {
    const { name, input, output, narration = '' } = tool;
    const [said = '', unsaid = ''] = narration.split('</TOOL_CALL>');
    const call = `<TOOL_CALL name="${name}" params='${JSON.stringify(input)}'>${name}</TOOL_CAL`;
    for (const piece of [said, call.slice(0, 5), call.slice(5, 20), call.slice(20)])
      stream.say(piece);
    // The piece that completes the call is held back too.
    passes.push(stream.end(`L>${unsaid}`));
    if (name === 'respond') {
      whole('response', output, {
        message_type: 'respond_tool',
        break_loop: true,
        explicit_completion: true,
      });
    } else {
      whole('terminal_command', name, { input });
      whole('terminal_output', output);
    }
  }

  for (let draft = 1; ; draft++) {
    let stream = new PassStream(emit, citations);
    if (reply.reasoning) stream.say(`[THOUGHT]${reply.reasoning}[/THOUGHT]`);
    if (reply.tool) {
      useTool(stream, reply.tool);
      stream = new PassStream(emit, citations);
    }
    for await (const word of reply.words) stream.say(word);
    passes.push(stream.end());
    if (reply.error) {
      whole('error', reply.error, reply.text ? {} : { error: true });
      return { passes, citations, failure: reply.text ? 'broken' : 'refused' };
    }
    // No frame says that a draft was rejected: the next one just follows it.
    if (draft === MOST_DRAFTS || !isRejected()) return { passes, citations };
    reply = model.generate(prompt);
  }
}

function toCitation({ title, snippet }: { title: string; snippet: string }, index: number) {
  const source = `kb/${title}.md`;
  return {
    type: 'knowledge_base',
    id: `chunk-${index + 1}`,
    title,
    source,
    content: snippet,
    score: 0.9,
  };
}
