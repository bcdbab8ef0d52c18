import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import type { MessagePart } from '../../core/parts.js';
import { randomUuid } from '../../core/prompt.js';
import type { Trigger, UIMessage } from '../../generated/types.js';
import { History } from './history.js';
import { type Feed, LiveReply } from './reply.js';
import type { Server } from './server.js';
import { Trouble } from './trouble.js';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 500;

export interface Turn {
  turnId: string;
  trigger: Trigger;
  prompt: UIMessage;
  /** The messages before the prompt. */
  earlier?: UIMessage[];
  /** The reply that a regeneration names, or the prompt that an edit does. */
  messageId?: string;
  truncate?: boolean;
  /** The backend's name for it, once it has started. */
  turnKey?: string | undefined;
}

export interface Sighting {
  history: History;
  /** How long after the first read this one began, so 0 for the first itself. */
  afterMs: number;
}

/** Ids are UUIDs throughout, since some servers take nothing else. */
export function newRow(role: UIMessage['role'], parts: MessagePart[]): UIMessage {
  return { id: randomUuid(), role, parts };
}

/** A new thread of the checker's own. */
export class Thread {
  /** Whether the server may have something of it. */
  isUsed = false;
  /** The turns that were not seen to finish. */
  readonly unfinished = new Set<Turn>();
  readonly #savedTurns = new Set<Turn>();

  constructor(
    readonly server: Server,
    readonly id: string,
  ) {}

  newTurn(text = this.server.settings.prompt): Turn {
    const prompt = newRow('user', [{ type: 'text', text }]);
    return { turnId: randomUuid(), trigger: 'submit-message', prompt };
  }

  async start(turn = this.newTurn()): Promise<LiveReply> {
    const { server, id: threadId, isUsed: wasUsed } = this;
    this.isUsed = true;
    await server.watch(threadId);
    if (turn.trigger === 'submit-message' && server.needsSavedPrompts) await this.#savePrompt(turn);
    const { prompt, earlier = [], turnKey: _, ...fields } = turn;
    const messages = server.facts?.history === 'last' ? [prompt] : [...earlier, prompt];
    const goesAsEdit =
      turn.trigger === 'regenerate-message' && server.facts?.regenerate === 'as-edit';
    const edit = { trigger: 'submit-message', messageId: prompt.id, truncate: true } as const;
    const request = {
      ...fields,
      ...(goesAsEdit && edit),
      threadId,
      messages,
      body: server.settings.body,
    };
    const connection = new AbortController();
    const pushes = server.channel?.record(threadId);
    this.unfinished.add(turn);
    const answer = await server.call('startTurn', request, connection).catch((trouble: Trouble) => {
      const isTurnedAway = trouble.kind === 'absent' || trouble.kind === 'denied';
      if (isTurnedAway && !server.needsSavedPrompts) this.isUsed = wasUsed;
      throw trouble;
    });
    if (!answer) throw new Trouble('bad', 'startTurn must return a reply, such as { stream }.');
    const reply = this.#follow(answer, connection, pushes);
    turn.turnKey = reply.turnKey;
    reply.ended.then(() => reply.trouble || this.unfinished.delete(turn));
    return reply;
  }

  /** Gives nothing if the server says that no turn is running. */
  async resume(running?: LiveReply): Promise<LiveReply | null> {
    const { server, id: threadId } = this;
    const connection = new AbortController();
    const turnKey = running?.turnKey ?? (server.settings.body.background ? running?.id : undefined);
    const answer = await server.call('resumeTurn', { threadId, turnKey }, connection);
    if (!answer) return null;
    const isReplayed = answer.stream || answer.events || server.facts?.pollEveryMs;
    if (isReplayed) return this.#follow(answer, connection);
    const problem = 'The backend knows of the turn, but cannot replay it.';
    throw Trouble.from(new ChatError('unsupported', problem));
  }

  stop({ turnId, turnKey, prompt }: Turn): Promise<unknown> {
    const request = { threadId: this.id, turnId, turnKey, messageId: prompt.id };
    return this.server.call('stopTurn', request);
  }

  save(message: UIMessage, after?: string): Promise<unknown> {
    return this.server.call('saveMessage', { threadId: this.id, message, after });
  }

  deleteRow(messageId: string): Promise<unknown> {
    return this.server.call('deleteMessage', { threadId: this.id, messageId });
  }

  /** A 404 reads as no rows: many servers give it for a thread that has none yet. */
  async read(): Promise<History> {
    try {
      const page = await this.server.call('loadMessages', { threadId: this.id, limit: 100 });
      return await History.parse(page);
    } catch (error) {
      if (error instanceof Trouble && error.status === 404) return new History();
      throw error;
    }
  }

  /** Reads now, and again until `isSo` or for `ms`. Gives the last read. */
  async readUntil(isSo: (history: History) => unknown, ms: number): Promise<Sighting> {
    let history = new History();
    const afterMs = await poll(ms, async () => {
      history = await this.read();
      return isSo(history);
    });
    return { history, afterMs };
  }

  /** Once for each turn, however often that is started. The store may give it another id. */
  async #savePrompt(turn: Turn): Promise<void> {
    if (this.#savedTurns.has(turn)) return;
    this.#savedTurns.add(turn);
    const receipt = await this.save(turn.prompt, turn.earlier?.at(-1)?.id);
    if (isObject(receipt) && receipt.id) turn.prompt = { ...turn.prompt, id: String(receipt.id) };
  }

  #follow(answer: Reply, connection: AbortController, pushes?: Feed): LiveReply {
    const { server, id: threadId } = this;
    const pollEveryMs = server.facts?.pollEveryMs;
    const polls: Feed = {
      facts: { pollEveryMs },
      resumeTurn: ({ turnKey }) => server.call('resumeTurn', { threadId, turnKey }),
    };
    const feed = answer.stream ? {} : { ...pushes, ...(pollEveryMs && polls) };
    return new LiveReply(answer, connection, server.settings, feed);
  }
}

/** Calls `look` until it is satisfied, or for `ms`. Gives how long after the first the last began. */
export async function poll(
  ms: number,
  look: (afterMs: number) => Promise<unknown>,
): Promise<number> {
  const start = performance.now();
  let afterMs = 0;
  for (let pause = FIRST_PAUSE_MS; !(await look(afterMs)) && afterMs < ms; pause *= 2) {
    await sleep(Math.min(pause, LONGEST_PAUSE_MS));
    afterMs = performance.now() - start;
  }
  return afterMs;
}
