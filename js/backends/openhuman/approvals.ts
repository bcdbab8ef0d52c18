// The core asks for approval in the middle of a turn, which goes on once it has the answer. The
// runtime's own approvals are answered by a further turn, so these are data parts instead.

import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import { type Fields, type Invoke, objectsIn, textIn, unlessUnsupported } from './rpc.js';

/** A tool call or a plan that waits for the user. */
export interface OpenHumanApproval {
  id: string;
  kind: 'tool' | 'plan';
  /** Missing if it comes from `listApprovals`. */
  threadId?: string | undefined;
  /** What the core asks, in words. */
  message: string;
  toolName: string;
  toolCallId?: string | undefined;
  /** The call's arguments as the core has redacted them, or a plan's `{ steps }`. */
  input: unknown;
  expiresAt?: string | undefined;
}

export interface OpenHumanAnswer {
  approved: boolean;
  /** With a plan that is not approved, has the agent revise it. The core takes no other reason. */
  reason?: string | undefined;
}

/** The requests in a message that can still be answered. */
export function waitingApprovals(message: {
  parts: readonly unknown[];
  outcome: string;
}): OpenHumanApproval[] {
  const parts = message.outcome === 'streaming' ? objectsIn(message.parts) : [];
  // The call's result stands in for a decision that was missed.
  const isOver = ({ id, toolCallId }: OpenHumanApproval): boolean =>
    parts.some((part) =>
      part.type === 'data-approval-decision'
        ? part.id === id
        : toolCallId && part.toolCallId === toolCallId && textIn(part.state).startsWith('output-'),
    );
  return parts
    .filter(({ type }) => type === 'data-approval')
    .map(({ data }) => data as OpenHumanApproval)
    .filter((approval) => !isOver(approval));
}

/** Reads an event, or a row of the core's list. */
export function toApproval(kind: OpenHumanApproval['kind'], request: Fields): OpenHumanApproval {
  return {
    id: textIn(request.request_id),
    kind,
    threadId: textIn(request.thread_id) || undefined,
    message: textIn(request.message ?? request.action_summary),
    toolName: textIn(request.tool_name),
    toolCallId: textIn(request.tool_call_id) || undefined,
    input: request.args ?? request.args_redacted,
    expiresAt: textIn(request.expires_at) || undefined,
  };
}

/** A request that nobody answered is announced as denied, with `cancel_reason` beside that. */
export function decisionIn({ message, cancel_reason }: Fields): string {
  return textIn(cancel_reason) || (textIn(message).startsWith('approve') ? 'approved' : 'denied');
}

export async function listApprovals(invoke: Invoke): Promise<OpenHumanApproval[]> {
  const rows = await unlessUnsupported(invoke('approval_list_pending', {}));
  return objectsIn(rows).map((row) => toApproval('tool', row));
}

/** False if the core was no longer waiting. */
export async function sendAnswer(
  invoke: Invoke,
  approval: OpenHumanApproval,
  answer: OpenHumanAnswer,
): Promise<boolean> {
  if (!approval?.id || typeof answer?.approved !== 'boolean') {
    const problem = "answerApproval takes an approval, and an 'approved' that is true or false.";
    throw new ChatError('invalid-argument', problem);
  }
  const [request_id, { approved }] = [approval.id, answer];
  if (approval.kind === 'plan') {
    const feedback = (!approved && textIn(answer.reason).trim()) || undefined;
    const decision = approved ? 'approve' : feedback ? 'revise' : 'reject';
    const result = await invoke('plan_review_decide', { request_id, decision, feedback });
    return isObject(result) && result.resolved === true;
  }
  try {
    await invoke('approval_decide', { request_id, decision: approved ? 'approve_once' : 'deny' });
    return true;
  } catch (error) {
    if (error instanceof ChatError && error.message.includes('no pending approval')) return false;
    throw error;
  }
}
