// A run's events, as the AI SDK's chunks.

import { type Fields, fieldsOf, listOf, parsed } from '../../core/history/parts.js';
import { toRow } from '../../core/history/row.js';
import type { Events, ThreadApi } from './api.js';
import { approvalsIn, otherQuestionsIn } from './interrupts.js';

interface Call {
  toolCallId: unknown;
  toolName: unknown;
  input: string;
}

export interface RunStream {
  events: Events;
  /** Unknown if the browser may not read the header that names it. */
  runId: string | undefined;
  /** Whether it adds to a reply that has its id already. */
  continues: boolean;
}

export async function* chunksOf(api: ThreadApi, run: RunStream): AsyncGenerator<Fields> {
  const reply = new Reply(run.continues);
  let { runId } = run;
  for await (const { event, data } of run.events) {
    const value: unknown = JSON.parse(data || 'null');
    if (event === 'metadata') runId ??= String(fieldsOf(value).run_id);
    // A subgraph's events have its path after a bar.
    if (event?.split('|')[0] === 'messages') yield* reply.take(listOf(value)[0] ?? {});
    if (event === 'error') {
      const { message, error } = fieldsOf(value);
      return yield { type: 'error', errorText: message || error };
    }
  }
  // The stream has no end marker. Only the run says whether that was all.
  const status = runId && (await api.run(runId)).status;
  if (status === 'interrupted') yield { type: 'abort' };
  if (status === 'error' || status === 'timeout') {
    yield { type: 'error', errorText: `The run ended with the status '${status}'.` };
  }
  if (status !== 'success') return;
  yield* reply.endStep();
  const state = await api.state();
  yield* otherQuestionsIn(state);
  for (const approval of approvalsIn(state)) {
    yield { type: 'tool-approval-request', ...approval };
    if (approval.isAutomatic) yield { type: 'tool-approval-response', ...approval, approved: true };
  }
  yield { type: 'finish' };
}

class Reply {
  #isNamed: boolean;
  #stepId: unknown;
  /** The ids of the steps so far. */
  readonly #steps = new Set<unknown>();
  #prose: { type: unknown; id: string } | undefined;
  #proseCount = 0;
  /** The calls whose input is arriving, by their index in the step. */
  readonly #calls = new Map<unknown, Call>();

  constructor(isNamed: boolean) {
    this.#isNamed = isNamed;
  }

  *take(message: Fields): Iterable<Fields> {
    const row = toRow(message);
    if (row?.role === 'tool') {
      yield* this.endStep();
      for (const { state, toolCallId, output, errorText } of row.parts) {
        yield { type: `tool-${state}`, toolCallId, output, errorText };
      }
    }
    if (row?.role !== 'assistant') return;
    const isWhole = !Array.isArray(message.tool_call_chunks);
    // A node that hands a step on sends it again, whole.
    if (isWhole && this.#steps.has(message.id)) return;
    yield* this.#enter(message.id);
    for (const { type, text } of row.parts) {
      if (text && (type === 'text' || type === 'reasoning')) yield* this.#say(type, text);
    }
    const whole = (call: Fields, index: number) => ({
      ...call,
      index,
      args: JSON.stringify(call.args),
    });
    const pieces = isWhole ? listOf(message.tool_calls).map(whole) : message.tool_call_chunks;
    for (const piece of listOf(pieces)) yield* this.#call(piece);
    if (isWhole || message.chunk_position === 'last') yield* this.endStep();
  }

  *endStep(): Iterable<Fields> {
    yield* this.#endProse();
    for (const { input: text, ...call } of this.#calls.values()) {
      const input = parsed(text || '{}');
      yield input === undefined
        ? { type: 'tool-input-error', ...call, input: text, errorText: 'The input is not JSON.' }
        : { type: 'tool-input-available', ...call, input, providerExecuted: true };
    }
    this.#calls.clear();
  }

  *#enter(messageId: unknown): Iterable<Fields> {
    if (messageId === this.#stepId && this.#steps.size > 0) return;
    yield* this.endStep();
    if (!this.#isNamed) yield { type: 'start', messageId };
    this.#isNamed = true;
    this.#stepId = messageId;
    this.#steps.add(messageId);
    yield { type: 'start-step' };
  }

  *#say(type: unknown, delta: unknown): Iterable<Fields> {
    if (!this.#prose || this.#prose.type !== type) {
      yield* this.#endProse();
      this.#prose = { type, id: String(this.#proseCount++) };
      yield { type: `${type}-start`, id: this.#prose.id };
    }
    yield { type: `${type}-delta`, id: this.#prose.id, delta };
  }

  *#endProse(): Iterable<Fields> {
    if (this.#prose) yield { type: `${this.#prose.type}-end`, id: this.#prose.id };
    this.#prose = undefined;
  }

  *#call({ index, id, name, args }: Fields): Iterable<Fields> {
    const key = index ?? id;
    let call = this.#calls.get(key);
    if (!call) {
      call = { toolCallId: id, toolName: name, input: '' };
      this.#calls.set(key, call);
      yield { type: 'tool-input-start', toolCallId: id, toolName: name, providerExecuted: true };
    }
    if (!args) return;
    call.input += args;
    yield { type: 'tool-input-delta', toolCallId: call.toolCallId, inputTextDelta: args };
  }
}
