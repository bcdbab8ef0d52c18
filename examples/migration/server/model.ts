import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { type LanguageModel, simulateReadableStream } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';

const SCRIPT = 'This reply is slow, so that you have time to reload the page or go offline.';

function scripted() {
  const words = SCRIPT.split(/(?= )/);
  return new MockLanguageModelV4({
    doStream: async () => ({
      stream: simulateReadableStream({
        chunkDelayInMs: 400,
        chunks: [
          { type: 'text-start', id: 'text' },
          ...words.map((delta) => ({ type: 'text-delta' as const, id: 'text', delta })),
          { type: 'text-end', id: 'text' },
          {
            type: 'finish',
            finishReason: { unified: 'stop', raw: 'stop' },
            usage: {
              inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
              outputTokens: { total: words.length, text: words.length, reasoning: 0 },
            },
          },
        ],
      }),
    }),
  });
}

/** A script, unless MODEL_URL names an OpenAI-compatible server. */
export function languageModel(name: string): LanguageModel {
  const baseURL = process.env.MODEL_URL;
  return baseURL ? createOpenAICompatible({ name: 'local', baseURL })(name) : scripted();
}
