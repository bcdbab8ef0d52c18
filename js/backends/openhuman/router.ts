import type { PushSink } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { decisionIn, type OpenHumanApproval, toApproval } from './approvals.js';
import { artifactInEvent } from './artifacts.js';
import { toPush } from './events.js';
import { type Fields, textIn } from './rpc.js';

interface Turn {
  key: string;
  isOver: boolean;
}

interface Thread {
  /** The core's own turns run beside those that a client started. */
  turns: { client?: Turn; system?: Turn };
  /** Requests for approval that came while no turn was known to run, by id. */
  held: Map<string, OpenHumanApproval>;
}

/**
 * Gives each event of one socket to its turn. Approvals and artifacts name only their thread, so
 * they go to the turn that is running there.
 */
export class Router {
  readonly #sink: PushSink;
  readonly #threads = new Map<string, Thread>();
  /** Each request for approval that has been heard of, and the turn that shows it. */
  readonly #requests = new Map<string, { turnKey?: string; isDecided?: boolean }>();

  constructor(sink: PushSink) {
    this.#sink = sink;
  }

  hear(name: string, payload: unknown): void {
    if (!isObject(payload) || !textIn(payload.thread_id)) return;
    const [threadId, id] = [textIn(payload.thread_id), textIn(payload.request_id)];
    const lane = payload.client_id === 'system' ? 'system' : 'client';
    switch (name) {
      case 'approval_request':
      case 'plan_review_request': {
        const approval = toApproval(name === 'approval_request' ? 'tool' : 'plan', payload);
        this.#ask(threadId, approval, this.#running(threadId, lane));
        break;
      }
      case 'approval_decided':
      case 'plan_review_decided':
        this.#decide(threadId, id, decisionIn(payload));
        break;
      case 'artifact_pending':
      case 'artifact_ready':
      case 'artifact_failed':
        this.#showArtifact(threadId, lane, name.replace('artifact_', ''), payload);
        break;
      default: {
        const push = toPush(name, payload);
        if (!push) return;
        this.#sink.events(push);
        const isOver = ['chat_done', 'chat_error', 'chat_cancelled'].includes(name);
        this.#note(threadId, lane, { key: id, isOver });
      }
    }
  }

  /** The answer to a request has said that this turn is running. */
  noteRunning(threadId: string, key: string): void {
    const lane = this.#thread(threadId).turns.system?.key === key ? 'system' : 'client';
    this.#note(threadId, lane, { key, isOver: false });
  }

  /** Older cores announce no decision, not even to the client that made it. */
  noteAnswer({ threadId, id }: OpenHumanApproval, decision: string): void {
    if (threadId && !this.#requests.get(id)?.isDecided) this.#decide(threadId, id, decision);
  }

  isApproval(id: string): boolean {
    return this.#requests.has(id);
  }

  /** Turns may end unheard while the socket is down. */
  forgetTurns(): void {
    this.#threads.clear();
  }

  #note(threadId: string, lane: keyof Thread['turns'], turn: Turn): void {
    const { turns, held } = this.#thread(threadId);
    // A delta, or the answer to a start, may come after the turn's end.
    if (turns[lane]?.key === turn.key && turns[lane].isOver) return;
    turns[lane] = turn;
    const approvals = [...held.values()];
    held.clear();
    if (!turn.isOver) for (const approval of approvals) this.#ask(threadId, approval, turn.key);
  }

  #ask(threadId: string, approval: OpenHumanApproval, turnKey: string | undefined): void {
    const { id } = approval;
    this.#requests.set(id, turnKey ? { turnKey } : {});
    if (turnKey) this.#add(threadId, turnKey, { type: 'data-approval', id, data: approval });
    else this.#thread(threadId).held.set(id, approval);
  }

  /** A part of its own, as the event lacks the request's words, and would erase them. */
  #decide(threadId: string, id: string, decision: string): void {
    const shownIn = this.#requests.get(id)?.turnKey;
    this.#requests.set(id, { ...this.#requests.get(id), isDecided: true });
    if (this.#thread(threadId).held.delete(id)) return;
    const turnKey = this.#running(threadId, 'client', shownIn);
    if (!turnKey) return;
    this.#add(threadId, turnKey, { type: 'data-approval-decision', id, data: { decision } });
  }

  #showArtifact(threadId: string, lane: keyof Thread['turns'], state: string, event: Fields): void {
    const turnKey = this.#running(threadId, lane, textIn(event.turn_request_id));
    if (turnKey) this.#add(threadId, turnKey, artifactInEvent(state, event));
    // Only its row can add it to a reply that has ended.
    else if (state === 'ready') this.#sink.changed(threadId);
  }

  /** The key of a running turn: `wanted` and no other if it is given, or else preferably `lane`'s. */
  #running(threadId: string, lane: keyof Thread['turns'], wanted?: string): string | undefined {
    const { turns } = this.#thread(threadId);
    const isMatch = (turn?: Turn) => turn && !turn.isOver && (!wanted || turn.key === wanted);
    return [turns[lane], turns.client, turns.system].find(isMatch)?.key;
  }

  #add(threadId: string, turnKey: string, part: Fields & { type: string }): void {
    this.#sink.events({ threadId, turnKey, events: [{ type: 'part', part }] });
  }

  #thread(threadId: string): Thread {
    const thread = this.#threads.get(threadId) ?? { turns: {}, held: new Map() };
    this.#threads.set(threadId, thread);
    return thread;
  }
}
