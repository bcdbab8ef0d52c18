// An AG-UI agent's state and activities, as its events have left them.

import { applyPatch, type Operation } from './json-patch.js';

/** The state under `undefined`, and each activity's content under its message's id. */
export type AgentState = Map<string | undefined, unknown>;

export interface AgentEvent {
  type: string;
  messageId?: string;
  replace?: boolean;
  snapshot?: unknown;
  content?: unknown;
  delta?: Operation[];
  patch?: Operation[];
}

/** A reply that goes on has its prompt's `body`, whose state the runs since may have changed. */
export function stateToPost(agent: AgentState, given: unknown, goesOn: boolean): unknown {
  const kept = agent.get(undefined);
  const state = (goesOn ? (kept ?? given) : (given ?? kept)) ?? {};
  agent.set(undefined, state);
  return state;
}

/** Takes an event in, and gives a delta the `snapshot` or `content` that it leads to. */
export function takeAgentEvent(state: AgentState, event: AgentEvent): void {
  try {
    const { type, messageId: key, replace, delta = event.patch } = event;
    if (!/^(STATE|ACTIVITY)_/.test(type)) return;
    const field = key ? 'content' : 'snapshot';
    if (type.endsWith('DELTA')) event[field] = applyPatch(state.get(key), delta as Operation[]);
    else if (replace === false) event[field] = state.get(key) ?? event[field];
    state.set(key, event[field]);
  } catch {
    // A delta that does not fit changes nothing, and the app can tell by its lack of a result.
  }
}
