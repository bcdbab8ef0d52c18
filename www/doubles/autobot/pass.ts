// One generation of the model, as frames. Each thinking tag ends a message and begins another.

import { randomUUID } from 'node:crypto';
import type { Row } from './merge.ts';

export interface Frame {
  id: string;
  type: string;
  content: string;
  metadata: Record<string, unknown>;
}

export type Emit = (frame: Frame) => void;

export interface Pass {
  /** All that the model wrote, with its tags. */
  output: string;
  /** Of the last message that it streamed. */
  messageId: string;
  /** The messages that were sent whole after it. */
  rows: Row[];
}

export const MODEL = 'demo-7b';

export const TRAINING_DATA = {
  type: 'llm_training',
  title: 'AI Training Data',
  model: MODEL,
  reliability: 'medium',
  source: 'LLM',
  content: 'Response generated using LLM training data.',
  score: 0.5,
};

const TAG = /(\[\/?(?:THOUGHT|PLANNING)\])/;

export class PassStream {
  readonly #emit: Emit;
  readonly #citations: object[];
  #output = '';
  #message = { id: randomUUID(), type: 'response', content: '', version: 1 };

  constructor(emit: Emit, citations: object[]) {
    this.#emit = emit;
    this.#citations = citations;
  }

  say(text: string): void {
    this.#output += text;
    for (const piece of text.split(TAG).filter(Boolean)) {
      if (TAG.test(piece)) this.#cross(piece);
      else this.#extend(piece);
    }
  }

  end(unstreamed = ''): Pass {
    return { output: this.#output + unstreamed, messageId: this.#message.id, rows: [] };
  }

  #cross(tag: string): void {
    // A message ends only once the tag is whole, so the start of the tag stays in it.
    this.#extend(tag.slice(0, -1));
    const { id, type } = this.#message;
    if (type !== 'response') {
      const metadata = { completed_type: type, message_id: id, model: MODEL };
      this.#emit({ id: randomUUID(), type: 'segment_complete', content: '', metadata });
    }
    const next = tag.startsWith('[/') ? 'response' : tag.slice(1, -1).toLowerCase();
    this.#message = { id: randomUUID(), type: next, content: '', version: 0 };
    this.#extend('');
  }

  #extend(piece: string): void {
    this.#message.content += piece;
    this.#message.version += 3;
    const { id, type, content, version } = this.#message;
    const metadata = {
      model: MODEL,
      terminal_session_id: null,
      used_knowledge: this.#citations.length > 1,
      citations: this.#citations,
      display_type: type,
      message_type: 'llm_response_chunk',
      message_id: id,
      version,
      operation: piece ? 'stream' : 'create',
      streaming: true,
    };
    this.#emit({ id, type, content, metadata });
  }
}
