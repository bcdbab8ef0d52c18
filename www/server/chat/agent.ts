import { randomUUID } from 'node:crypto';
import {
  isStepCount,
  type LanguageModel,
  type ModelMessage,
  streamText,
  tool,
  toUIMessageStream,
  type UIMessageChunk,
} from 'ai';
import { z } from 'zod';
import type { Row } from './rows.ts';

const sendEmail = tool({
  description: 'Sends an email. Use it only when the user asks for that.',
  inputSchema: z.object({ to: z.string(), subject: z.string() }),
  execute: ({ to }) => ({ to, note: 'The example server only pretends to send.' }),
});

/** What `streamText` may do besides talk. A turn ends at a call that needs approval. */
export const AGENT = {
  tools: { sendEmail },
  toolApproval: { sendEmail: 'user-approval' },
  stopWhen: isStepCount(4),
} as const;

export const describeFailure = (error: unknown): string =>
  error instanceof Error ? error.message : 'The model failed.';

/** Calls the model. A `continued` reply keeps its id. */
export function generate(
  model: LanguageModel,
  messages: ModelMessage[],
  continued: Row | undefined,
  abortSignal: AbortSignal,
): ReadableStream<UIMessageChunk> {
  // The client is told of a failure, by an `error` chunk.
  const { stream } = streamText({ ...AGENT, model, messages, abortSignal, onError() {} });
  return toUIMessageStream<typeof AGENT.tools, Row>({
    stream,
    sendSources: true,
    originalMessages: continued ? [continued] : [],
    // The stream and the store must call the reply by the same id.
    generateMessageId: randomUUID,
    onError: describeFailure,
  });
}
