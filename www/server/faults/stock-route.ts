import {
  convertToModelMessages,
  createUIMessageStreamResponse,
  streamText,
  toUIMessageStream,
} from 'ai';
import { Hono } from 'hono';
import { AGENT } from '../chat/agent.ts';
import { turnBody, valid } from '../chat/requests.ts';
import type { Model } from '../models/text-model.ts';
import type { Switchboard } from './switchboard.ts';

/** Stands in for the chat routes with the least that an AI SDK app has: no ids, store or resume. */
export function stockRoute(faults: Switchboard, model: Model): Hono {
  const app = new Hono();

  app.post('/', valid('json', turnBody), async (c, next) => {
    if (!faults.strikes('stockRoute')) return next();
    const { stream } = streamText({
      ...AGENT,
      model,
      messages: await convertToModelMessages(c.req.valid('json').messages),
      abortSignal: c.req.raw.signal,
    });
    const chunks = toUIMessageStream({ stream, sendSources: true });
    return createUIMessageStreamResponse({ stream: chunks });
  });

  app.all('/:thread/*', async (c, next) => (faults.strikes('stockRoute') ? c.notFound() : next()));

  return app;
}
