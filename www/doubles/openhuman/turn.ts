import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Faults, Model, ScriptedReply } from '../double.ts';
import { makeArtifact } from './artifacts.ts';
import type { Fault } from './faults.ts';
import type { Gate } from './gate.ts';
import { splitIntoSegments } from './segments.ts';
import type { Store } from './store.ts';
import type { Has } from './versions.ts';

export interface Payload {
  event: string;
  client_id: string;
  thread_id: string;
  request_id: string;
  [field: string]: unknown;
}

export interface TurnContext {
  has: Has;
  gate: Gate;
  model: Model;
  faults: Faults<Fault>;
  store: Store;
  heartbeatMs: number;
  publish(payload: Payload): void;
}

interface TurnState {
  threadId: string;
  requestId: string;
  lifecycle: 'started' | 'streaming' | 'interrupted' | 'completed';
  iteration: number;
  /** The deltas of all rounds, narration included. */
  streamingText: string;
  thinking: string;
  transcript: { kind: 'narration'; round: number; seq: number; text: string }[];
}

type Tool = NonNullable<ScriptedReply['tool']>;

const SHORTEST_INTERIM = 24;
const RICH_EVENTS = ['inference_heartbeat', 'chat_interim', 'subagent_text_delta'];

/** One run of the agent, which goes on whether or not anybody listens. */
export class Turn {
  readonly id = randomUUID();
  readonly clientId: string;
  readonly threadId: string;
  readonly ended: Promise<void>;
  isRunning = true;
  /** The turn-state snapshot. It is written between steps, never for a delta. */
  #snapshot: TurnState;
  readonly #state: TurnState;
  readonly #context: TurnContext;
  readonly #abort = new AbortController();
  #seq = 0;
  #lateDelta: (() => void) | undefined;

  constructor(context: TurnContext, clientId: string, threadId: string, prompt: string) {
    this.#context = context;
    this.clientId = clientId;
    this.threadId = threadId;
    const blank = { iteration: 0, streamingText: '', thinking: '', transcript: [] };
    this.#state = { threadId, requestId: this.id, lifecycle: 'started', ...blank };
    this.#snapshot = structuredClone(this.#state);
    const heartbeat = setInterval(() => this.#progress('inference_heartbeat'), context.heartbeatMs);
    this.ended = this.#run(prompt).finally(() => {
      clearInterval(heartbeat);
      this.isRunning = false;
    });
  }

  get snapshot(): Partial<TurnState> | undefined {
    if (this.#context.has('keptSnapshots')) return this.#snapshot;
    const { transcript: _, ...snapshot } = this.#snapshot;
    return snapshot.lifecycle === 'completed' ? undefined : snapshot;
  }

  cancel(): void {
    this.#fail('Cancelled', 'cancelled');
  }

  /** The process dies. Its next start marks the last snapshot as interrupted. */
  kill(): void {
    if (this.#snapshot.lifecycle !== 'completed') this.#snapshot.lifecycle = 'interrupted';
    this.isRunning = false;
    this.#abort.abort();
  }

  async #run(prompt: string): Promise<void> {
    const { model, faults } = this.#context;
    const reply = model.generate(prompt, this.#abort.signal);
    this.#progress('inference_start');
    if (reply.tool) await this.#useTool(reply.tool);
    if (!this.isRunning) return;
    this.#beginRound();
    if (reply.reasoning) {
      this.#state.thinking += reply.reasoning;
      this.#progress('thinking_delta', { delta: reply.reasoning, delta_kind: 'thinking' });
    }
    let said = '';
    for await (const word of reply.words) {
      said += word;
      this.#say(word, said === reply.text && faults.strikes('delta-late'));
    }
    if (!this.isRunning) return;
    if (reply.error) return this.#fail(reply.error, 'inference');
    this.#flush('completed');
    await this.#deliver(reply);
    this.#lateDelta?.();
  }

  #beginRound(): void {
    this.#state.iteration += 1;
    this.#flush('streaming');
    this.#progress('iteration_start', { message: `Iteration ${this.#state.iteration}` });
  }

  #say(delta: string, isLate = false): void {
    const { transcript, iteration: round } = this.#state;
    const last = transcript.at(-1);
    if (last?.round === round) last.text += delta;
    else transcript.push({ kind: 'narration', round, seq: transcript.length, text: delta });
    this.#state.streamingText += delta;
    const send = () => this.#progress('text_delta', { delta, delta_kind: 'text' }, 'delta-dropped');
    if (isLate) this.#lateDelta = send;
    else send();
  }

  async #useTool(tool: Tool): Promise<void> {
    const { name, input, narration = '' } = tool;
    const call = { tool_name: name, tool_call_id: `call_${randomUUID()}` };
    this.#beginRound();
    if (narration) this.#say(narration);
    const delta = JSON.stringify(input);
    this.#progress('tool_args_delta', { ...call, delta, delta_kind: 'tool_args' });
    if (narration.trim().length >= SHORTEST_INTERIM) {
      this.#progress('chat_interim', { full_response: narration.trim() });
    }
    this.#progress('tool_call', { ...call, args: input, skill_id: 'web_channel' });
    const refusal = await this.#runTool(tool, call);
    this.#progress('tool_result', { ...call, output: refusal ?? tool.output, success: !refusal });
  }

  /** Gives why it did not run, if it did not. A few tools have effects, chosen by their names. */
  async #runTool({ name, input, output }: Tool, call: { tool_name: string }) {
    const { has, gate } = this.#context;
    if (name === 'spawn_subagent') this.#runSubagent(output);
    if (name === 'generate_document' && has('artifacts')) {
      const { title, error } = input as { title: string; error?: string };
      const maker = { clientId: this.clientId, threadId: this.threadId, requestId: this.id };
      makeArtifact(this.#context, maker, title, error);
    }
    const kind = name === 'request_plan_review' ? 'plan_review' : name === 'shell' && 'approval';
    if (!kind || !has('approvals')) return undefined;
    const asker = { client_id: this.clientId, thread_id: this.threadId, ...call };
    const question = { kind, ...asker, summary: 'Tidy the desk', args: input } as const;
    const { decision, feedback } = await gate.ask(question, this.#abort.signal);
    return decision.startsWith('approve') ? undefined : (feedback ?? `User denied '${name}'.`);
  }

  #runSubagent(findings: string): void {
    const subagent = { agent_id: 'researcher', task_id: randomUUID(), child_iteration: 1 };
    const task = { tool_name: subagent.agent_id, skill_id: subagent.task_id };
    this.#progress('subagent_spawned', { ...task, message: 'Sub-agent spawned' });
    this.#progress('subagent_text_delta', { delta: findings, delta_kind: 'text', subagent });
    this.#progress('subagent_completed', { ...task, message: 'Sub-agent done', success: true });
  }

  async #deliver({ text, citations: sources }: ScriptedReply): Promise<void> {
    const citations = sources?.map(({ title, snippet }, index) => {
      return { id: `memory-${index}`, key: title, snippet, timestamp: '2026-09-01T08:00:00Z' };
    });
    const { has } = this.#context;
    const coreStores = has('storesReplies') || this.clientId === 'system';
    if (coreStores) this.#persist(text.trim(), citations);
    const segments = coreStores ? [] : splitIntoSegments(text);
    const segment_total = segments.length > 1 ? segments.length : undefined;
    for (const [index, full_response] of segment_total ? segments.entries() : []) {
      // The real pause is 0.5 to 1.4 s.
      await sleep(this.#context.model.delayMs);
      const fields = { full_response, segment_index: index, segment_total };
      this.#emit(
        'chat_segment',
        { ...fields, ...(index === 0 && { citations }) },
        'segment-dropped',
      );
    }
    const usage = { input_tokens: 12, output_tokens: text.length, cost_usd: 0 };
    this.#emit(
      'chat_done',
      { full_response: text, segment_total, citations, ...(has('richProgress') && { usage }) },
      'done-dropped',
    );
  }

  #persist(content: string, citations: unknown): void {
    const { store, faults } = this.#context;
    if (!content || !store.has(this.threadId) || faults.strikes('core-write-fails')) return;
    // A client may have got there first, with what it had of the reply.
    if (store.list(this.threadId).some(({ id }) => id === `agent:${this.id}`)) return;
    store.append(this.threadId, {
      id: `agent:${this.id}`,
      content,
      type: 'text',
      sender: 'agent',
      createdAt: new Date().toISOString(),
      extraMetadata: { scope: 'web_chat_reply', requestId: this.id, citations },
    });
  }

  #fail(message: string, error_type: string): void {
    if (this.#state.lifecycle !== 'completed') this.#flush('interrupted');
    this.#emit('chat_error', { message, error_type });
    if (error_type === 'cancelled' && this.#context.has('cancelledEvent')) {
      this.#emit('chat_cancelled', { cancel_reason: 'user_stop' });
    }
    this.kill();
  }

  #flush(lifecycle: TurnState['lifecycle']): void {
    this.#state.lifecycle = lifecycle;
    this.#snapshot = structuredClone(this.#state);
  }

  #progress(event: string, fields: object = {}, fault?: Fault): void {
    const isRich = this.#context.has('richProgress');
    if (!isRich && RICH_EVENTS.includes(event)) return;
    const seq = isRich ? this.#seq++ : undefined;
    this.#emit(event, { ...fields, round: this.#state.iteration, seq }, fault);
  }

  #emit(event: string, fields: object, dropper?: Fault): void {
    if (!this.isRunning || (dropper && this.#context.faults.strikes(dropper))) return;
    const ids = { client_id: this.clientId, thread_id: this.threadId, request_id: this.id };
    this.#context.publish({ event, ...ids, ...fields });
  }
}
