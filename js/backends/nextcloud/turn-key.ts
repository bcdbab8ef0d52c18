// A turn's key is its task's id. For a task that acts on an answer to the agent, it also says
// whose answer that was, since a poll gets nothing but the key.

import type { Answer } from './agent.js';

export interface Turn {
  taskId: string | number;
  /** What this device answered. */
  answer?: Omit<Answer, 'actions'> | undefined;
  /** Whether it was found running, and adds to a reply that is already stored. */
  isFound?: boolean;
}

export function toTurnKey({ taskId, answer, isFound }: Turn): string {
  if (answer) return `${taskId} ${answer.approved ? 'confirms' : 'declines'} ${answer.callId}`;
  return isFound ? `${taskId} found` : String(taskId);
}

export function fromTurnKey(key: string): Turn {
  const [taskId = '', kind, callId] = key.split(' ');
  const answer = callId ? { callId, approved: kind === 'confirms' } : undefined;
  return { taskId, answer, isFound: kind === 'found' };
}
