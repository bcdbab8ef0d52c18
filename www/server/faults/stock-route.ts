import {
  convertToModelMessages,
  createUIMessageStreamResponse,
  streamText,
  toUIMessageStream,
} from 'ai';
import { Hono } from 'hono';
import { turnBody, valid } from '../chat/requests.ts';
import type { Model } from '../models/text-model.ts';
import type { Switchboard } from './switchboard.ts';

/** Stands in for the chat routes with the least that an AI SDK app has: no ids, store or resume. */
export function stockRoute(faults: Switchboard, model: Model): Hono {
  const app = new Hono();

  app.post('/', valid('json', turnBody), async (c, next) => {
    if (!faults.strikes('stockRoute')) return next();
    const { stream } = streamText({
      model,
      messages: await convertToModelMessages(c.req.valid('json').messages),
      abortSignal: c.req.raw.signal,
    });
    return createUIMessageStreamResponse({ stream: toUIMessageStream({ stream }) });
  });

  app.all('/:thread/*', async (c, next) => (faults.strikes('stockRoute') ? c.notFound() : next()));

  return app;
}
