// Where a run begins, and with what input, so that the graph gets the thread that the user sees.

import type { BackendRequest } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import { type Fields, fieldsOf, listOf } from '../../core/history/parts.js';
import type { UIMessage } from '../../generated/types.js';
import type { ThreadApi } from './api.js';
import { answersIn } from './interrupts.js';
import { hasText, lacking, toMessages, toPrompt, turnAfter } from './messages.js';

export async function planRun(
  api: ThreadApi,
  request: BackendRequest<'startTurn'>,
): Promise<Fields> {
  const { messages, trigger, body = {} } = request;
  if (body.command) return {};
  const [last, state] = [messages.at(-1) as UIMessage, await api.state()];
  const input = (added: Fields[]) => ({ ...fieldsOf(body.input), messages: added });
  if (last.role === 'assistant') {
    const resume = answersIn(last, state);
    if (resume) return { command: { resume } };
    throw new ChatError('permanent', 'LangGraph goes on with a reply only after an approval.');
  }
  const parting = findParting(state.messages, messages);
  if (!parting) return { input: input(lacking(state.messages, messages)) };

  const { ours, storedAt, later } = parting;
  const fork = await api.stateWithout(ours.id, state);
  const forked = new Set(fork.messages.map(({ id }) => id));
  const between = state.messages.slice(0, storedAt).filter(({ id }) => !forked.has(id));
  const stored = state.messages[storedAt] as Fields;
  const isEdit = ours === last && trigger === 'submit-message';
  const prompt = !isEdit && hasText(stored, listOf(ours.parts)) ? stored : toPrompt(ours);
  const checkpoint = { checkpoint_id: fork.checkpointId, checkpoint_ns: '' };
  return { checkpoint, input: input([...between, prompt, ...toMessages(later)]) };
}

interface Parting {
  ours: UIMessage;
  storedAt: number;
  later: UIMessage[];
}

/**
 * The first prompt from which the store has another version: the one to be answered again, or one
 * whose stored reply the user has turned away from. The runtime reads just before it sends, so a
 * reply that it has left out is not merely new.
 */
function findParting(stored: Fields[], messages: UIMessage[]): Parting | undefined {
  const places = new Map(stored.map(({ id }, index) => [id, index]));
  const posted = new Set<unknown>(messages.map(({ id }) => id));
  for (const [index, ours] of messages.entries()) {
    const [storedAt, next] = [places.get(ours.id), messages[index + 1]];
    if (ours.role === 'assistant' || storedAt === undefined) continue;
    const said = turnAfter(stored, storedAt).filter(({ type }) => type === 'ai');
    const isOther = said[0]
      ? !said.some(({ id }) => posted.has(id))
      : !hasText(stored[storedAt] as Fields, listOf(ours.parts));
    if (!next || (next.role === 'assistant' && isOther)) {
      return { ours, storedAt, later: messages.slice(index + 1) };
    }
  }
  return undefined;
}
