// A Mastra agent with its own memory, behind the routes of docs/http.md.

import { serve } from '@hono/node-server';
import { handleChatStream, toAISdkStream } from '@mastra/ai-sdk';
import { toAISdkMessages } from '@mastra/ai-sdk/ui';
import { Mastra } from '@mastra/core';
import { Agent } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { LibSQLStore } from '@mastra/libsql';
import { Memory } from '@mastra/memory';
import { createUIMessageStreamResponse } from 'ai';
import { Hono } from 'hono';
import { z } from 'zod';

const inputSchema = z.object({ zone: z.string() });
const tool = (id, output, requireApproval) =>
  createTool({ id, description: id, inputSchema, requireApproval, execute: async () => output });

const storage = new LibSQLStore({ id: 'chats', url: 'file:chats.db' });
const memory = new Memory({ storage });
const agent = new Agent({
  id: 'agent',
  name: 'Agent',
  instructions: 'Be brief.',
  model: { id: 'local/scripted', url: process.env.MODEL_URL, apiKey: 'none' },
  tools: { clock: tool('clock', 'Noon', false), erase: tool('erase', 'Erased', true) },
  memory,
});
const mastra = new Mastra({ agents: { agent }, storage });
const resource = 'user';

async function recall(threadId) {
  if (!(await memory.getThreadById({ threadId }))) return [];
  // Without `perPage`, it gives only the newest ten.
  return (await memory.recall({ threadId, resourceId: resource, perPage: false })).messages;
}

const runningIn = (threadId) => agent.getActiveThreadRunId({ threadId, resourceId: resource });

const app = new Hono()
  .post('/api/chat', async ({ req }) => {
    const { id: thread, messages, trigger } = await req.json();
    const params = { messages, trigger, memory: { thread, resource } };
    const stream = await handleChatStream({ mastra, agentId: 'agent', version: 'v7', params });
    return createUIMessageStreamResponse({ stream });
  })
  .get('/api/chat/:thread/messages', async ({ req }) => {
    const messages = toAISdkMessages(await recall(req.param('thread')), { version: 'v7' });
    return Response.json({ messages, hasOlder: false });
  })
  .get('/api/chat/:thread/stream', async ({ req }) => {
    const runId = runningIn(req.param('thread'));
    if (!runId) return new Response(null, { status: 204 });
    const { output } = await agent.observe(runId);
    const stream = toAISdkStream(output, { from: 'agent', version: 'v7' });
    return createUIMessageStreamResponse({ stream });
  })
  .post('/api/chat/:thread/stop', ({ req }) => {
    agent.abortThreadStream({ threadId: req.param('thread'), resourceId: resource });
    return new Response(null, { status: 204 });
  })
  .delete('/api/chat/:thread/from/:id', async ({ req }) => {
    const ids = (await recall(req.param('thread'))).map(({ id }) => id);
    const index = ids.indexOf(req.param('id'));
    if (index >= 0) await memory.deleteMessages(ids.slice(index));
    return new Response(null, { status: 204 });
  })
  // For the tests, which read the store as it is.
  .get('/stored/:thread', async ({ req }) => Response.json(await recall(req.param('thread'))));

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT) });
