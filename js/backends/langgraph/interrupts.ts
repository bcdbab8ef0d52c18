// A graph's interrupts as approvals of calls, and the user's answers as what resumes it.

import { type Fields, fieldsOf, listOf } from '../../core/history/parts.js';
import type { UIMessage } from '../../generated/types.js';
import type { State } from './api.js';
import { openCalls } from './messages.js';

export interface Approval {
  toolCallId: unknown;
  approvalId: string;
  /** Its call needs none, and only waits for the others of its step. */
  isAutomatic: boolean;
}

interface Question {
  interrupt: Fields;
  /** In the interrupt's own order. None if it is not about a call. */
  approvals: Approval[];
  /** Whether it is from LangChain's `HumanInTheLoopMiddleware`, which takes `decisions`. */
  isReview: boolean;
}

function questionsIn({ messages, interrupts }: State): Question[] {
  const open = openCalls(messages);
  // Nothing says which call a bare interrupt is about, unless only one is waiting.
  const isSole = interrupts.length === 1 && open.length === 1;
  const take = (index: number) => (index < 0 ? [] : open.splice(index, 1));
  return interrupts.map((interrupt) => {
    const value = fieldsOf(interrupt.value);
    const actions = listOf(value.action_requests ?? value.actionRequests);
    const isFor = (action: Fields) => (call: Fields) =>
      JSON.stringify([call.name, call.args]) === JSON.stringify([action.name, action.args]);
    const calls = actions[0]
      ? actions.flatMap((action) => take(open.findIndex(isFor(action))))
      : take(isSole ? 0 : -1);
    const approvals = calls.map(({ id }) => ({
      toolCallId: id,
      approvalId: `${interrupt.id}:${id}`,
      isAutomatic: false,
    }));
    return { interrupt, approvals, isReview: actions.length > 0 };
  });
}

/** One for each call that waits, if the graph asks about any. */
export function approvalsIn(state: State): Approval[] {
  const asked = questionsIn(state).flatMap(({ approvals }) => approvals);
  return (asked[0] ? openCalls(state.messages) : []).map(
    ({ id }) =>
      asked.find(({ toolCallId }) => toolCallId === id) ?? {
        toolCallId: id,
        approvalId: String(id),
        isAutomatic: true,
      },
  );
}

/** The interrupts that are about no call, as data parts. */
export function otherQuestionsIn(state: State): Fields[] {
  return questionsIn(state)
    .filter(({ approvals }) => approvals.length === 0)
    .map(({ interrupt: { id, value } }) => ({ type: 'data-interrupt', id, data: value }));
}

/** The `resume` of a command, by interrupt. Nothing if the reply answers none in full. */
export function answersIn(reply: UIMessage, state: State): Fields | undefined {
  const given = (reply.parts as Fields[]).map((part) => fieldsOf(part.approval));
  const answerTo = ({ approvalId }: Approval) =>
    given.filter(({ id, approved }) => id === approvalId && approved !== undefined);
  const entries = questionsIn(state).flatMap(({ interrupt, approvals, isReview }) => {
    const answers = approvals.flatMap(answerTo);
    if (!answers[0] || answers.length < approvals.length) return [];
    const { approved, reason } = answers[0];
    return [
      [interrupt.id, isReview ? { decisions: answers.map(toDecision) } : { approved, reason }],
    ];
  });
  return entries[0] && Object.fromEntries(entries);
}

function toDecision({ approved, reason }: Fields): Fields {
  return approved ? { type: 'approve' } : { type: 'reject', message: reason };
}
