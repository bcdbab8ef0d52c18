// A chat route made with the real `ai` package, which checks what it is sent. The model is scripted.

import {
  convertToModelMessages,
  jsonSchema,
  simulateReadableStream,
  stepCountIs,
  streamText,
  tool,
  validateUIMessages,
} from 'ai';
import { MockLanguageModelV4 } from 'ai/test';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const finish = (unified) => ({ type: 'finish', finishReason: { unified }, usage });

export const says = (delta) => [
  { type: 'text-start', id: 't' },
  { type: 'text-delta', id: 't', delta },
  { type: 'text-end', id: 't' },
  finish('stop'),
];

export const toolCall = (toolName, toolCallId = toolName) => {
  return { type: 'tool-call', toolCallId, toolName, input: '{"n":1}' };
};

export const calls = (...names) => [...names.map((name) => toolCall(name)), finish('tool-calls')];

/** Each of `steps` is one answer of the model's: its chunks, or a stream of them. */
export function agentRoute(steps) {
  const inputSchema = jsonSchema({ type: 'object' });
  const route = { bodies: [], headers: [], prompts: [], rows: [], errors: [], payments: 0, fetch };
  const tools = {
    clock: tool({ inputSchema, execute: () => 'Noon' }),
    pay: tool({ inputSchema, needsApproval: true, execute: () => `Paid ${++route.payments}` }),
    locate: tool({ inputSchema }),
  };
  const model = new MockLanguageModelV4({
    async doStream({ prompt }) {
      const chunks = steps[route.prompts.push(prompt) - 1];
      return { stream: Array.isArray(chunks) ? simulateReadableStream({ chunks }) : chunks };
    },
  });

  async function fetch(url, init) {
    if (url !== '/api/chat') return new Response(null, { status: 404 });
    const body = JSON.parse(init.body);
    route.bodies.push(body);
    route.headers.push(init.headers);
    const messages = await validateUIMessages({ messages: body.messages, tools });
    const result = streamText({
      model,
      tools,
      messages: await convertToModelMessages(messages),
      stopWhen: stepCountIs(5),
      onError: ({ error }) => void route.errors.push(error),
    });
    return result.toUIMessageStreamResponse({
      originalMessages: messages,
      generateMessageId: () => `r${route.bodies.length}`,
      onFinish: (end) => {
        if (!end.isAborted) route.rows = end.messages;
      },
    });
  }
  return route;
}

/** The results that the model was last given. */
export function resultsIn({ prompts }) {
  const results = prompts.at(-1).flatMap(({ role, content }) => (role === 'tool' ? content : []));
  return Object.fromEntries(results.map(({ toolCallId, output }) => [toolCallId, output]));
}
