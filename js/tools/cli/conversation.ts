import type { Message } from '../../core/snapshot.js';
import type { UIMessage } from '../../generated/types.js';
import { numberedPrompt } from '../testing/samples.js';
import { type History, holds } from './history.js';
import { PATIENCE_MS, type Survey } from './survey.js';
import type { Thread } from './thread.js';

/** One thread of short turns. Checks share it, since each turn is paid for. */
export class Conversation {
  /** Prompts and replies by turns, as a client would send them: under the store's ids. */
  readonly messages: UIMessage[] = [];
  /** Why it went no further, if a turn was not stored. */
  problem: string | undefined;
  readonly #survey: Survey;
  readonly #newThread: () => Promise<Thread>;
  #thread: Thread | undefined;

  constructor(survey: Survey, newThread: () => Promise<Thread>) {
    this.#survey = survey;
    this.#newThread = newThread;
  }

  /** Goes on until it has this many turns, or a `problem`. */
  async reach(turns: number): Promise<Thread> {
    this.#thread ??= await this.#newThread();
    while (!this.problem && this.messages.length < 2 * turns) await this.#addTurn(this.#thread);
    return this.#thread;
  }

  async #addTurn(thread: Thread): Promise<void> {
    const number = this.messages.length / 2 + 1;
    const prompt = numberedPrompt(number);
    const turn = { ...thread.newTurn(prompt), earlier: [...this.messages] };
    const { text } = await (await thread.start(turn)).finished();
    const rowsIn = (history: History): Message[] | undefined => {
      const stored = history.turnOf(prompt);
      const reply = stored?.replies.find((row) => row.outcome === 'complete' && holds(row, text));
      return stored && reply && [stored.prompt, reply];
    };
    const { history } = await thread.readUntil(rowsIn, this.#survey.lagMs + PATIENCE_MS);
    const rows = rowsIn(history);
    if (rows) this.messages.push(...rows.map(toRequest));
    else
      this.problem = `The history did not show turn ${number} of a thread as a prompt and then its reply.`;
  }
}

function toRequest({ id, serverId, role, parts, metadata }: Message): UIMessage {
  return { id: serverId || id, role, parts, metadata };
}
