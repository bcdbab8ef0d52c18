// Cloudflare's chat agent, with a tool that needs an approval and one that the page answers.

import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { AIChatAgent } from '@cloudflare/ai-chat';
import { routeAgentRequest } from 'agents';
import { convertToModelMessages, stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';

const inputSchema = z.object({ zone: z.string() });
const tools = {
  clock: tool({ inputSchema, execute: () => 'Noon' }),
  erase: tool({ inputSchema, execute: () => 'Erased', needsApproval: true }),
  locate: tool({ inputSchema }),
};

export class ChatAgent extends AIChatAgent {
  async onChatMessage(_onFinish, { abortSignal }) {
    const model = createOpenAICompatible({ name: 'local', baseURL: this.env.MODEL_URL });
    const result = streamText({
      model: model('scripted'),
      tools,
      messages: await convertToModelMessages(this.messages),
      stopWhen: stepCountIs(5),
      abortSignal,
    });
    return result.toUIMessageStreamResponse();
  }
}

export default {
  fetch: async (request, env) =>
    (await routeAgentRequest(request, env)) ?? new Response(null, { status: 404 }),
};
