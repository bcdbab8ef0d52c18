import { readUIMessageStream, type UIMessageChunk } from 'ai';
import { answeredCalls, type Row } from './rows.ts';

/** What the end of a turn needs to know of its request. */
export interface Plan {
  promptId?: string;
  /** The reply that the turn adds to. */
  continued?: Row;
  isRegeneration: boolean;
  shouldSave: boolean;
}

/** Whether the chunk tells the client that the reply is over. */
export const isEnding = ({ type }: UIMessageChunk): boolean =>
  type === 'finish' || type === 'abort' || type === 'error';

/** How the reply ended, as the client will judge it. */
function outcomeOf(reply: Row, ending?: UIMessageChunk): string {
  if (!ending) return 'interrupted';
  if (ending.type === 'abort') return 'stopped';
  if (ending.type !== 'finish' || ending.finishReason === 'error') return 'failed';
  // This is how the ai package passes on a provider's stream that has broken off.
  const isMidText = reply.parts.some((part) => 'state' in part && part.state === 'streaming');
  return ending.finishReason === 'other' && isMidText ? 'interrupted' : 'complete';
}

const isBlank = ({ parts }: Row): boolean =>
  parts.every((part) => part.type === 'step-start' || ('text' in part && !part.text));

/** The row that a turn leaves. Half a reply is marked as such, and half a regeneration is none. */
export async function replyToStore(plan: Plan, chunks: UIMessageChunk[]): Promise<Row | undefined> {
  const reply = plan.shouldSave ? await assemble(chunks, plan.continued) : undefined;
  if (!reply) return undefined;
  const outcome = outcomeOf(reply, chunks.find(isEnding));
  if (plan.isRegeneration && (outcome !== 'complete' || isBlank(reply))) return undefined;
  if (outcome === 'complete') return reply;

  const hasText = reply.parts.some((part) => 'text' in part && part.text.trim());
  if (!hasText && answeredCalls(reply) === 0) return undefined;
  const parts = reply.parts.map((part) =>
    part.type === 'text' || part.type === 'reasoning' ? { ...part, state: 'done' as const } : part,
  );
  return { ...reply, parts, metadata: { ...reply.metadata, replykeep: { outcome } } };
}

async function assemble(chunks: UIMessageChunk[], continued?: Row): Promise<Row | undefined> {
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      for (const chunk of chunks) controller.enqueue(chunk);
      controller.close();
    },
  });
  let reply: Row | undefined;
  for await (reply of readUIMessageStream({ stream, message: structuredClone(continued) }));
  return reply;
}
