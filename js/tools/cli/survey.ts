import type { Message } from '../../core/snapshot.js';
import { textOf } from '../testing/text.js';
import { History } from './history.js';
import { LiveReply } from './reply.js';
import { poll, type Thread, type Turn } from './thread.js';
import { attempt, Trouble } from './trouble.js';

/** How long a row is waited for before it counts as not stored. */
export const PATIENCE_MS = 10_000;
/** A reply that streams for less may be over on the server before a disconnect gets there. */
export const SHORTEST_STREAM_MS = 100;
/** How long a store that was seen to be prompt is watched for a change that must not come. */
const WATCH_MS = 1000;

/** What one ordinary turn shows of the server. The checks measure against it. */
export class Survey {
  /** The last read after the turn. */
  history = new History();
  /** Why that read failed, if it did. */
  readTrouble: Trouble | undefined;
  /** The reply's row, if it was stored whole. */
  row: Message | undefined;
  /** How long after done that row was seen. */
  lagMs = 0;
  /** How long after done it was last seen to be missing. */
  missingMs = 0;

  private constructor(
    readonly thread: Thread,
    readonly reply: LiveReply,
    /** From the request to done. */
    readonly turnMs: number,
  ) {}

  static async take(thread: Thread): Promise<Survey> {
    const { savedBy } = thread.server.settings;
    // As a client does. A route that is slow the first time would also hide a late row.
    if (savedBy !== 'device') requireFresh(await thread.read().catch(asAnswer));
    const turn = thread.newTurn();
    const start = performance.now();
    const reply = await (await thread.start(turn)).finished();
    const survey = new Survey(thread, reply, performance.now() - start);
    if (savedBy !== 'device') await survey.#findRow(savedBy === 'client' ? 0 : PATIENCE_MS);
    if (!thread.server.facts) await survey.#findRoutes(turn);
    return survey;
  }

  /** How long to watch the store for a change that must not come. */
  get watchMs(): number {
    return this.lagMs + WATCH_MS;
  }

  /** Whether the turn left nothing at all in the store, and nobody said that it should. */
  get leavesSavingToClient(): boolean {
    const { savedBy } = this.thread.server.settings;
    return savedBy ? savedBy === 'client' : this.history.size === 0;
  }

  /** Whether the reply is stored under the id that its stream gave. */
  get sharesIds(): boolean {
    return this.reply.id !== undefined && this.reply.id === this.row?.serverId;
  }

  /**
   * Whether `row` seems to end where its stream was cut, at `seen`. Nothing else can tell an
   * unmarked half from a whole, so this compares with the first reply to the same prompt.
   */
  seemsCutOff(row: Message, seen: string): boolean {
    return textOf(row).length - seen.length < (this.reply.text.length - seen.length) / 4;
  }

  /** Tries routes only to learn whether they are there, since no check may get to use them. */
  async #findRoutes(turn: Turn): Promise<void> {
    const { thread } = this;
    const [resumed] = await Promise.all([attempt(thread.resume()), attempt(thread.stop(turn))]);
    if (resumed instanceof LiveReply) resumed.disconnect();
    if (thread.server.settings.savedBy === 'device' || this.readTrouble || this.history.size)
      return;
    // Only with a row in the thread does a 404 from the history mean that there is no such route.
    if (!((await attempt(thread.save(turn.prompt))) instanceof Trouble)) await thread.read();
  }

  async #findRow(ms: number): Promise<void> {
    const afterMs = await poll(ms, async (sinceDoneMs) => {
      // A thread that is not stored yet can also be a 500, so an error does not end the search.
      const read = await this.thread.read().catch(asAnswer);
      if (read instanceof Trouble && read.kind === 'denied') throw read;
      this.readTrouble = read instanceof Trouble ? read : undefined;
      if (!(read instanceof Trouble)) {
        this.history = read;
        this.row = read.whole(this.reply.text);
      }
      if (!this.row) this.missingMs = sinceDoneMs;
      return this.row ?? this.readTrouble?.kind === 'absent';
    });
    if (this.row) this.lagMs = afterMs;
  }
}

/** The checks regenerate and delete, which must never reach somebody's own conversation. */
function requireFresh(read: History | Trouble): void {
  if (read instanceof Trouble || read.prompts.length === 0) return;
  throw new Error(
    'A new thread already has prompts in it, so the server does not seem to keep threads apart. ' +
      "The checker has written nothing. With savedBy 'device' (--saved-by) it checks only the streams.",
  );
}

/** Silence and a rate limit say nothing of the store, so they end the run. */
function asAnswer(error: unknown): Trouble {
  if (error instanceof Trouble && !error.isUnanswered && !error.isRateLimit) return error;
  throw error;
}
