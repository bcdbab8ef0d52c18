import { randomUUID } from 'node:crypto';
import type { LanguageModel } from 'ai';

export type Model = Extract<LanguageModel, { specificationVersion: 'v4' }>;
export type ModelCall = Parameters<Model['doStream']>[0];
type ModelStream = Awaited<ReturnType<Model['doStream']>>['stream'];
export type ModelPart = ModelStream extends ReadableStream<infer Part> ? Part : never;

const NO_USAGE = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** One step of a model's output. A string is text. */
export type Piece =
  | string
  | { reasoning: string }
  | { source: string; title: string }
  | { tool: string; input: object };

function proseOf(piece: Piece): { kind: 'text' | 'reasoning'; delta: string } | undefined {
  if (typeof piece === 'string') return { kind: 'text', delta: piece };
  return 'reasoning' in piece ? { kind: 'reasoning', delta: piece.reasoning } : undefined;
}

async function* partsOf(pieces: AsyncIterable<Piece>): AsyncGenerator<ModelPart> {
  let open: 'text' | 'reasoning' | undefined;
  let reason: 'stop' | 'tool-calls' = 'stop';
  for await (const piece of pieces) {
    const prose = proseOf(piece);
    if (open && open !== prose?.kind) yield { type: `${open}-end`, id: open };
    if (prose && open !== prose.kind) yield { type: `${prose.kind}-start`, id: prose.kind };
    open = prose?.kind;
    if (prose) yield { type: `${prose.kind}-delta`, id: prose.kind, delta: prose.delta };
    if (typeof piece === 'string') continue;
    if ('source' in piece) {
      const { source: url, title } = piece;
      yield { type: 'source', sourceType: 'url', id: randomUUID(), url, title };
    } else if ('tool' in piece) {
      const input = JSON.stringify(piece.input);
      yield { type: 'tool-call', toolCallId: randomUUID(), toolName: piece.tool, input };
      reason = 'tool-calls';
    }
  }
  if (open) yield { type: `${open}-end`, id: open };
  yield { type: 'finish', finishReason: { unified: reason, raw: reason }, usage: NO_USAGE };
}

/** An AI SDK model whose output comes from a function. */
export function textModel(name: string, write: (call: ModelCall) => AsyncIterable<Piece>): Model {
  return {
    specificationVersion: 'v4',
    provider: 'replykeep-demo',
    modelId: name,
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error(`The ${name} model only streams.`)),
    doStream: async (call) => ({ stream: streamOf(partsOf(write(call))) }),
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

/** Splits the text and the reasoning among these pieces into words. */
export function wordByWord(pieces: Piece[]): Piece[] {
  return pieces.flatMap((piece): Piece[] => {
    if (typeof piece === 'string') return wordsOf(piece);
    if ('reasoning' in piece) return wordsOf(piece.reasoning).map((reasoning) => ({ reasoning }));
    return [piece];
  });
}
