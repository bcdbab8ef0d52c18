// Context Agent's pending actions, as a tool call that waits for approval. Nextcloud takes one
// answer for all of them, so they make one call.

import { isObject } from '../../core/check.js';
import type { MessagePart } from '../../core/parts.js';
import type { UIMessage } from '../../generated/types.js';
import { parseJson, type Session, type SessionState, type StoredMessage } from './api.js';
import { type Group, isAnswer, isReply, lastOf } from './history.js';

const TOOL = { type: 'dynamic-tool', toolName: 'agent-actions', providerExecuted: true } as const;

export interface Question {
  callId: string;
  actions: unknown[];
}

export interface Answer extends Question {
  approved: boolean;
}

/** The session's question, as that of a reply with no row, which would follow these. */
export function questionAfter(rows: StoredMessage[], state: SessionState): Question | undefined {
  return questionIn(state, callIdAfter(rows));
}

function questionIn(state: SessionState, callId: string): Question | undefined {
  const actions = state.sessionAgencyPendingActions;
  // A running task has had the answer, though the session lists the actions until it succeeds.
  const isOpen = Array.isArray(actions) && actions.length > 0 && state.messageTaskId === null;
  return isOpen ? { callId, actions } : undefined;
}

/** A row that we wrote in place of a lost one names no task. */
function callIdOf(row: StoredMessage, rows: StoredMessage[]): string {
  const { ocp_task_id: taskId } = row;
  return taskId ? `actions-of-${taskId}` : callIdAfter(rows.slice(0, rows.indexOf(row)));
}

function callIdAfter(rows: StoredMessage[]): string {
  return `actions-after-${lastOf(rows, ({ role }) => role === 'human')?.id ?? 0}`;
}

/** The row that pending actions would belong to: the last reply, unless a prompt follows it. */
export function askingRow(rows: StoredMessage[]): StoredMessage | undefined {
  const last = lastOf(rows, (row) => !isAnswer(row));
  return last && isReply(last) ? last : undefined;
}

/** The question that the chat's last reply is waiting with. */
export function openQuestion(rows: StoredMessage[], state: SessionState): Question | undefined {
  const row = askingRow(rows);
  return row && questionIn(state, callIdOf(row, rows));
}

/**
 * The call that ends each step of a reply whose last step asks. The settled ones are only in their
 * tasks, but a row with just the last would pass for one from before the answers.
 */
export function callsOfSteps(
  session: Session,
  rows: StoredMessage[],
  reply: Group,
  question: Question,
): Promise<MessagePart[]> {
  const taskOf = ({ ocp_task_id: id }: StoredMessage) => (id ? session.task(id) : null);
  const calls = reply.filter(isReply).map(async (row, index, steps): Promise<MessagePart> => {
    const next = steps[index + 1];
    if (!next) return toRequestPart(question);
    const [asking, acting] = await Promise.all([taskOf(row), taskOf(next)]);
    const callId = callIdOf(row, rows);
    const actions = parseJson(String(asking?.output?.actions));
    const input = { actions: Array.isArray(actions) ? actions : [] };
    if (!acting) {
      const errorText = 'Nextcloud no longer knows how this was answered.';
      return { ...TOOL, toolCallId: callId, input, state: 'output-error', errorText };
    }
    const approved = Boolean(acting.input?.confirmation);
    return { ...toResultPart({ callId, approved }), input, approval: { id: callId, approved } };
  });
  return Promise.all(calls);
}

/** Whether the answer is to this very question. Titles are left out, as they are translated. */
export function isAnswerTo(answer: Answer, question: Question | undefined): boolean {
  const gist = ({ actions }: Question): string =>
    JSON.stringify(actions.map((action) => (isObject(action) ? [action.id, action.args] : action)));
  return answer.callId === question?.callId && gist(answer) === gist(question);
}

export function toRequestPart({ callId, actions }: Question): MessagePart {
  const approval = { id: callId };
  return { ...TOOL, toolCallId: callId, state: 'approval-requested', input: { actions }, approval };
}

/** Nextcloud does not say what the actions gave. The agent's next words do. */
export function toResultPart({ callId, approved }: Omit<Answer, 'actions'>): MessagePart {
  const result = approved
    ? { state: 'output-available', output: null }
    : { state: 'output-denied' };
  return { ...TOOL, toolCallId: callId, ...result };
}

export function callsIn({ parts }: UIMessage): MessagePart[] {
  return parts.filter(({ toolName }) => toolName === TOOL.toolName);
}

/** The user's answer to the reply's last question, if they have given one. */
export function answerIn(reply: UIMessage): Answer | undefined {
  const { toolCallId, approval, input } = callsIn(reply).at(-1) ?? ({} as MessagePart);
  if (!isObject(approval) || typeof approval.approved !== 'boolean') return;
  const actions = isObject(input) && Array.isArray(input.actions) ? input.actions : [];
  return { callId: String(toolCallId), actions, approved: approval.approved };
}
