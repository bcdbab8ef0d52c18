import {
  consumeStream,
  convertToModelMessages,
  createUIMessageStream,
  createUIMessageStreamResponse,
  streamText,
  type ToolSet,
  toUIMessageStream,
} from 'ai';
import { revalidateTag } from 'next/cache';
import { after } from 'next/server';
import { z } from 'zod';
import { refuse } from '../../../lib/errors';
import { type ChatMessage, MODELS, textOf } from '../../../lib/types';
import { insert, ownerOf, rowsOf, toMessage } from '../../../server/database';
import { languageModel } from '../../../server/model';
import { currentUser, isStock } from '../../../server/session';

/** The reply to a prompt with this word is not saved, as if the database had failed. */
const LOSE = 'lose';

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
  const user = await currentUser();
  if ((ownerOf(id) ?? user) !== user) return refuse('forbidden');

  insert(id, user, message);
  revalidateTag(id, 'max');
  const messages = await convertToModelMessages(rowsOf(id).map(toMessage));
  const { stream } = streamText({ model: languageModel(model), messages });

  const reply = createUIMessageStream<ChatMessage>({
    generateId: () => crypto.randomUUID(),
    execute({ writer }) {
      writer.write({ type: 'start' });
      writer.write({ type: 'data-title', data: textOf(message).slice(0, 20) });
      writer.merge(toUIMessageStream<ToolSet, ChatMessage>({ stream, sendStart: false }));
    },
    onEnd({ responseMessage }) {
      if (!textOf(message).includes(LOSE)) insert(id, user, responseMessage, model);
    },
  });
  // Nobody reads this copy of the stream, so it is neither finished nor cancelled on a disconnect.
  if (isStock()) return createUIMessageStreamResponse({ stream: reply, consumeSseStream() {} });
  return createUIMessageStreamResponse({
    stream: reply,
    consumeSseStream: (copy) =>
      after(async () => {
        await consumeStream(copy);
        revalidateTag(id, 'max');
      }),
  });
}
