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

const OUTCOMES: Partial<Record<UIMessageChunk['type'], string>> = {
  finish: 'complete',
  abort: 'stopped',
  error: 'failed',
};

/** Whether the chunk tells the client that the reply is over. */
export const isEnding = (chunk: UIMessageChunk): boolean => chunk.type in OUTCOMES;

/** The row that a turn leaves. Half a reply is marked as such, and half a regeneration is none. */
export async function replyToStore(plan: Plan, chunks: UIMessageChunk[]): Promise<Row | undefined> {
  const ending = chunks.find(isEnding);
  const outcome = ending ? OUTCOMES[ending.type] : 'interrupted';
  if (!plan.shouldSave || (plan.isRegeneration && outcome !== 'complete')) return undefined;
  const reply = await assemble(chunks, plan.continued);
  if (!reply || outcome === 'complete') return reply;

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
