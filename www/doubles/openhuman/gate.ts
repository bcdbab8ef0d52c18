import { randomUUID } from 'node:crypto';
import type { Payload } from './turn.ts';
import type { Has } from './versions.ts';

export interface Question {
  /** What the names of its events and of the method that answers it begin with. */
  kind: 'approval' | 'plan_review';
  client_id: string;
  thread_id: string;
  tool_name: string;
  tool_call_id?: string;
  summary: string;
  args: unknown;
}

export interface Verdict {
  decision: string;
  feedback?: string | undefined;
  /** Why it ended, if nobody answered. */
  resolution?: 'expired' | 'cancelled';
}

interface Parked extends Question {
  request_id: string;
  resolve(verdict: Verdict): void;
}

/** Where a tool call or a plan waits for the user. Its `request_id` is its own, not its turn's. */
export class Gate {
  readonly #parked = new Map<string, Parked>();
  readonly #has: Has;
  readonly #publish: (payload: Payload) => void;

  constructor(has: Has, publish: (payload: Payload) => void) {
    this.#has = has;
    this.#publish = publish;
  }

  ask(question: Question, signal?: AbortSignal): Promise<Verdict> {
    return new Promise((resolve) => {
      const parked = { ...question, request_id: randomUUID(), resolve };
      this.#parked.set(parked.request_id, parked);
      signal?.addEventListener('abort', () => this.#abandon(parked, 'cancelled'));
      this.#publish(this.#request(parked));
    });
  }

  waiting(): Parked[] {
    return [...this.#parked.values()];
  }

  /** False if nothing of this kind waits under the id. */
  decide(kind: Question['kind'], id: string, verdict: Verdict): boolean {
    const parked = this.#parked.get(id);
    if (parked?.kind !== kind) return false;
    this.#parked.delete(id);
    parked.resolve(verdict);
    if (this.#has('trackedApprovals')) {
      const ending = { message: verdict.decision, cancel_reason: verdict.resolution };
      this.#publish({ ...this.#names(parked), event: `${kind}_decided`, ...ending });
    }
    return true;
  }

  /** Takes a bare yes or no as the answer to the thread's approval, and gives that one's id. */
  takeTypedAnswer(threadId: string, message: string): string | undefined {
    const decision = { yes: 'approve_once', no: 'deny' }[message.toLowerCase()];
    const parked = this.waiting().findLast((each) => each.thread_id === threadId);
    const isTaken = decision && parked && this.decide('approval', parked.request_id, { decision });
    return isTaken ? parked.request_id : undefined;
  }

  expire(): void {
    for (const parked of this.waiting()) this.#abandon(parked, 'expired');
  }

  /** What a socket is told as it joins the thread's room. */
  replay(threadId: string, client_id: string): Payload[] {
    if (!this.#has('trackedApprovals')) return [];
    const waiting = this.waiting().filter(({ thread_id }) => thread_id === threadId);
    return waiting.map((parked) => ({ ...this.#request(parked), client_id }));
  }

  #abandon({ kind, request_id }: Parked, resolution: 'expired' | 'cancelled'): void {
    this.decide(kind, request_id, {
      decision: kind === 'approval' ? 'deny' : 'reject',
      resolution,
    });
  }

  #request(parked: Parked): Payload {
    const { kind, tool_name, summary, args } = parked;
    const message = kind === 'approval' ? `Run \`${tool_name}\` — ${summary}` : summary;
    return { ...this.#names(parked), event: `${kind}_request`, message, args };
  }

  #names({ client_id, thread_id, request_id, tool_name, tool_call_id }: Parked) {
    const call = this.#has('trackedApprovals') && { tool_call_id };
    return { client_id, thread_id, request_id, tool_name, ...call };
  }
}
