import { EventEmitter, once } from 'node:events';
import { type Model, type ModelCall, type Piece, textModel, wordByWord } from './text-model.ts';

/** A model for tests. It says what it is told to, and only as far as it is let. */
export class GatedModel {
  readonly calls: ModelCall[] = [];
  readonly model: Model = textModel('gated', (call) => this.#answer(call));
  readonly #replies: { words: Piece[]; released: number }[] = [];
  readonly #gate = new EventEmitter();

  /** Queues the reply to the next call, and returns what lets out so many words, or the rest. */
  hold(...pieces: Piece[]): (words?: number) => void {
    const reply = { words: wordByWord(pieces), released: 0 };
    this.#replies.push(reply);
    return (words = Infinity) => {
      reply.released += words;
      this.#gate.emit('release');
    };
  }

  /** Queues a reply that streams at once. */
  say(...pieces: Piece[]): void {
    this.hold(...pieces)();
  }

  #answer(call: ModelCall): AsyncIterable<Piece> {
    this.calls.push(call);
    const reply = this.#replies.shift();
    if (!reply) throw new Error('The model was called more often than expected.');
    const gate = this.#gate;
    return (async function* () {
      for (const [index, word] of reply.words.entries()) {
        while (index >= reply.released) await once(gate, 'release', { signal: call.abortSignal });
        yield word;
      }
    })();
  }
}
