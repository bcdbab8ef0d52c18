// A plain AI SDK route, which saves the whole chat when a reply ends. It takes the SDK's version.

import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { z } from 'zod';

const [version] = process.argv.slice(2);
const { convertToModelMessages, generateId, stepCountIs, streamText, tool } = await import(
  `ai-${version}`
);
const { createOpenAICompatible } = await import(`openai-compatible-${version}`);

const model = createOpenAICompatible({ name: 'local', baseURL: process.env.MODEL_URL })('scripted');
const inputSchema = z.object({ zone: z.string() });
const tools = {
  clock: tool({ inputSchema, execute: () => 'Noon' }),
  erase: tool({ inputSchema, execute: () => 'Erased', needsApproval: true }),
};
const chats = new Map();

const app = new Hono()
  .post('/api/chat', async ({ req }) => {
    const { id, messages } = await req.json();
    const result = streamText({
      model,
      tools,
      messages: await convertToModelMessages(messages),
      stopWhen: stepCountIs(5),
    });
    return result.toUIMessageStreamResponse({
      originalMessages: messages,
      generateMessageId: generateId,
      onFinish: (finished) => void chats.set(id, finished.messages),
    });
  })
  .get('/api/chats/:id', ({ req }) => Response.json(chats.get(req.param('id')) ?? []));

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT) });
