import type { LanguageModel } from 'ai';

export type Model = Extract<LanguageModel, { specificationVersion: 'v4' }>;
export type ModelCall = Parameters<Model['doStream']>[0];
type ModelStream = Awaited<ReturnType<Model['doStream']>>['stream'];
export type ModelPart = ModelStream extends ReadableStream<infer Part> ? Part : never;

const NO_USAGE = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** An AI SDK model whose text comes from a function. */
export function textModel(name: string, write: (call: ModelCall) => AsyncIterable<string>): Model {
  async function* parts(deltas: AsyncIterable<string>): AsyncGenerator<ModelPart> {
    yield { type: 'text-start', id: 'text' };
    for await (const delta of deltas) yield { type: 'text-delta', id: 'text', delta };
    yield { type: 'text-end', id: 'text' };
    yield { type: 'finish', finishReason: { unified: 'stop', raw: 'stop' }, usage: NO_USAGE };
  }
  return {
    specificationVersion: 'v4',
    provider: 'replykeep-demo',
    modelId: name,
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error(`The ${name} model only streams.`)),
    doStream: async (call) => ({ stream: streamOf(parts(write(call))) }),
  };
}

function streamOf<T>(source: AsyncGenerator<T>): ReadableStream<T> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await source.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

/** Splits text so that the pieces join up to it again. */
export const wordsOf = (text: string): string[] => text.match(/\s*\S+/g) ?? [];
