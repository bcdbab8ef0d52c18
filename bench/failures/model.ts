import { setTimeout as sleep } from 'node:timers/promises';

const WORDS = 60;
/** How many words a reply has when it is held, or when it stops short. */
export const EARLY_WORDS = 20;

/** Each word names its prompt and its place, so that it can be counted wherever it ends up. */
export function replyTo(prompt: string, length = WORDS): string[] {
  return Array.from({ length }, (_, n) => `[${prompt}${n + 1}]`);
}

/** The scripted model behind every server. */
export class Model {
  fault: 'fails' | 'stops short' | undefined;
  #gate = Promise.withResolvers<void>();

  constructor() {
    this.release();
  }

  /** Makes replies wait after their first words, until `release`. */
  hold(): void {
    this.#gate = Promise.withResolvers();
  }

  release(): void {
    this.#gate.resolve();
  }

  async *write(prompt: string): AsyncGenerator<string> {
    if (this.fault === 'fails') throw new Error('The model is overloaded.');
    for (const [n, word] of replyTo(prompt).entries()) {
      if (n === EARLY_WORDS && this.fault === 'stops short') return;
      await (n === EARLY_WORDS ? this.#gate.promise : sleep(10));
      yield word;
    }
  }
}
