import { randomUUID } from 'node:crypto';
import {
  type LanguageModel,
  type ModelMessage,
  streamText,
  toUIMessageStream,
  type UIMessageChunk,
} from 'ai';
import { AGENT } from './agent.ts';
import { answeredCalls } from './calls.ts';
import { Recording } from './recording.ts';
import type { Row } from './store.ts';

export type SaveReply = (thread: string, reply: Row, promptId?: string) => void;

export interface TurnRequest {
  thread: string;
  turnId: string | undefined;
  promptId: string | undefined;
  messages: Row[];
  isRegeneration: boolean;
  shouldSave: boolean;
}

interface Turn {
  request: TurnRequest;
  recording: Recording<UIMessageChunk>;
  abort: AbortController;
  isRunning: boolean;
  isAbandoned?: boolean;
}

/** How long a finished turn is remembered, so that a repeat of its `turnId` starts nothing. */
const MEMORY_MS = 10 * 60_000;

/** The turns of this process. A turn outlives the request that started it. */
export class Turns {
  readonly #turns = new Set<Turn>();
  readonly #model: LanguageModel;
  readonly #saveReply: SaveReply;

  constructor(model: LanguageModel, saveReply: SaveReply) {
    this.#model = model;
    this.#saveReply = saveReply;
  }

  start(request: TurnRequest, history: ModelMessage[]): ReadableStream<UIMessageChunk> {
    return this.#begin(request, history).recording.replay();
  }

  /** The stream of a turn that has already been started, from its beginning. */
  replay(thread: string, turnId?: string): ReadableStream<UIMessageChunk> | undefined {
    return this.#of(thread)
      .find(({ request }) => turnId && request.turnId === turnId)
      ?.recording.replay();
  }

  resume(thread: string): ReadableStream<UIMessageChunk> | undefined {
    return this.#of(thread)
      .findLast((turn) => turn.isRunning)
      ?.recording.replay();
  }

  /** Resolves once the partial reply is stored. A late stop cannot hit the next turn. */
  async stop(thread: string, promptId?: string, turnId?: string): Promise<void> {
    const isNamed = ({ request }: Turn) =>
      turnId ? request.turnId === turnId : request.promptId === promptId;
    for (const turn of this.#of(thread).filter(isNamed)) {
      turn.abort.abort();
      await turn.recording.ended;
    }
  }

  /** Ends a thread's turns, or all turns, and stores nothing of them. */
  abandon(thread?: string): void {
    for (const turn of this.#of(thread)) {
      turn.isAbandoned = true;
      turn.abort.abort();
    }
  }

  /** The same, and their ids are no longer known. */
  forget(thread?: string): void {
    this.abandon(thread);
    for (const turn of this.#of(thread)) this.#turns.delete(turn);
  }

  #of(thread?: string): Turn[] {
    return [...this.#turns].filter(
      (turn) => thread === undefined || turn.request.thread === thread,
    );
  }

  #begin(request: TurnRequest, messages: ModelMessage[]): Turn {
    const abort = new AbortController();
    let hasFailed = false;
    const result = streamText({
      ...AGENT,
      model: this.#model,
      messages,
      abortSignal: abort.signal,
      onError: () => {
        hasFailed = true;
      },
    });
    const chunks = toUIMessageStream<typeof AGENT.tools, Row>({
      stream: result.stream,
      sendSources: true,
      // If the last of these is a reply, the turn adds to it under the same id.
      originalMessages: request.messages,
      // The stream and the store must call the reply by the same id.
      generateMessageId: randomUUID,
      onError: (error) => (error instanceof Error ? error.message : 'The model failed.'),
      onEnd: ({ responseMessage, isAborted, outcome }) => {
        if (turn.isAbandoned) return;
        const isWhole = outcome.status === 'completed' && !hasFailed;
        if (isWhole) this.#keep(request, responseMessage);
        else this.#keepPartial(request, responseMessage, isAborted ? 'stopped' : 'failed');
      },
    });
    const turn: Turn = { request, recording: new Recording(chunks), abort, isRunning: true };
    this.#turns.add(turn);
    turn.recording.ended.then(() => {
      turn.isRunning = false;
      setTimeout(() => this.#turns.delete(turn), MEMORY_MS).unref();
    });
    return turn;
  }

  #keep({ thread, promptId, shouldSave }: TurnRequest, reply: Row): void {
    if (shouldSave) this.#saveReply(thread, reply, promptId);
  }

  /** Half a reply is marked as such. Half a regeneration leaves the thread as it was. */
  #keepPartial(request: TurnRequest, reply: Row, outcome: 'stopped' | 'failed'): void {
    const hasText = reply.parts.some((part) => 'text' in part && part.text.trim());
    if (request.isRegeneration || !(hasText || answeredCalls(reply) > 0)) return;
    const parts = reply.parts.map((part) =>
      part.type === 'text' || part.type === 'reasoning'
        ? { ...part, state: 'done' as const }
        : part,
    );
    this.#keep(request, { ...reply, parts, metadata: { replykeep: { outcome } } });
  }
}
