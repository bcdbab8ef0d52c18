import {
  consumeStream,
  convertToModelMessages,
  createUIMessageStreamResponse,
  streamText,
  type ToolSet,
  toUIMessageStream,
} from 'ai';
import { revalidateTag } from 'next/cache';
import { after } from 'next/server';
import { z } from 'zod';
import { refuse } from '../../../lib/errors';
import { type ChatMessage, MODELS } from '../../../lib/types';
import { insert, rowsOf, toMessage } from '../../../server/database';
import { languageModel } from '../../../server/model';

const Turn = z.strictObject({
  id: z.uuid(),
  model: z.enum(MODELS),
  message: z.object({
    id: z.uuid(),
    role: z.literal('user'),
    parts: z.array(z.object({ type: z.literal('text'), text: z.string().max(1000) })),
  }),
});

export async function POST(request: Request) {
  const turn = Turn.safeParse(await request.json().catch(() => null));
  if (!turn.success) return refuse('malformed');
  const { id, model, message } = turn.data;
  if (model === 'premium') return refuse('upgrade');

  insert(id, message);
  revalidateTag(id, 'max');
  const messages = await convertToModelMessages(rowsOf(id).map(toMessage));
  const { stream } = streamText({ model: languageModel(model), messages });

  return createUIMessageStreamResponse({
    stream: toUIMessageStream<ToolSet, ChatMessage>({
      stream,
      generateMessageId: () => crypto.randomUUID(),
      onEnd({ responseMessage }) {
        try {
          insert(id, responseMessage, model);
        } catch (error) {
          console.error('The reply was not saved:', error);
        }
      },
    }),
    // The model goes on when the browser leaves, but no route resumes its stream.
    consumeSseStream: ({ stream }) =>
      after(async () => {
        await consumeStream({ stream });
        revalidateTag(id, 'max');
      }),
  });
}
