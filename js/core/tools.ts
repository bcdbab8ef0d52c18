import type { UIMessage } from '../generated/types.js';
import type { TurnOptions } from './backend.js';
import { aBoolean, anything, checkId, checkOptions, oneOf, rule } from './check.js';
import type { MessagePart } from './parts.js';
import type { AnyMessage, IfTyped, PartOf, ToolsIn } from './typed-message.js';

type Answering = {
  /** For the turn that carries the answer, in place of those of the reply's last turn. */
  options?: TurnOptions;
};

type Result<Name, Output> = Answering & { tool?: Name; toolCallId: string } & (
    | { state?: 'output-available'; output: Output; errorText?: undefined }
    | { state: 'output-error'; output?: undefined; errorText: string }
  );

type ResultOf<Tool> = Tool extends { name: infer Name; output: infer Output }
  ? { tool: Name } & Result<Name, Output>
  : never;

/** The call's id is enough. `tool` only has the output checked against that tool's type. */
export type ToolOutput<M extends AnyMessage = UIMessage> = IfTyped<
  M,
  ResultOf<ToolsIn<PartOf<M>>> | Result<undefined, unknown>,
  Result<string, unknown>
>;

export interface ToolApproval extends Answering {
  /** The `approval.id` of the call's part. */
  id: string;
  approved: boolean;
  reason?: string;
}

/** The id of a call or its approval, and the fields that its part is to gain. */
export interface Answer {
  id: string;
  fields: object;
}

const aString = rule('a string', (value) => typeof value === 'string');

const OUTPUT_RULES = {
  tool: anything,
  toolCallId: anything,
  state: oneOf('output-available', 'output-error'),
  output: anything,
  errorText: aString,
  options: anything,
};

export function toOutput(given: ToolOutput): Answer {
  const required = given?.state === 'output-error' ? ['errorText'] : [];
  checkOptions<Record<string, unknown>>('addToolOutput', given, OUTPUT_RULES, required);
  const fields =
    given.state === 'output-error'
      ? { state: given.state, errorText: given.errorText }
      : { state: 'output-available', output: given.output ?? null };
  return { id: checkId('toolCallId', given.toolCallId), fields };
}

export function toApproval(given: ToolApproval): Answer {
  const rules = { id: anything, approved: aBoolean, reason: aString, options: anything };
  checkOptions('addToolApprovalResponse', given, rules, ['approved']);
  const id = checkId('The approval id', given.id);
  const approval = { id, approved: given.approved, reason: given.reason };
  return { id, fields: { state: 'approval-responded', approval } };
}

export const isCall = ({ type }: MessagePart): boolean =>
  type.startsWith('tool-') || type === 'dynamic-tool';

export const toolNameOf = ({ type, toolName }: MessagePart): string =>
  type === 'dynamic-tool' ? String(toolName) : type.slice('tool-'.length);

const hasResult = ({ state, preliminary }: MessagePart): boolean =>
  state === 'output-error' || (state === 'output-available' && !preliminary);

type Messages = { messages: readonly UIMessage[] };

/** The calls in the last step of the last message. */
function lastCalls({ messages }: Messages): MessagePart[] {
  const last = messages.at(-1);
  const parts = last?.role === 'assistant' ? last.parts : [];
  return parts.slice(parts.map(({ type }) => type).lastIndexOf('step-start') + 1).filter(isCall);
}

/** For `sendAutomaticallyWhen`: the last step has calls of the host's, and each has its result. */
export function lastAssistantMessageIsCompleteWithToolCalls(options: Messages): boolean {
  const calls = lastCalls(options).filter((call) => !call.providerExecuted);
  return calls.length > 0 && calls.every(hasResult);
}

/** For `sendAutomaticallyWhen`: an approval has been answered, and no call is waiting. */
export function lastAssistantMessageIsCompleteWithApprovalResponses(options: Messages): boolean {
  const isResponded = ({ state }: MessagePart): boolean => state === 'approval-responded';
  const calls = lastCalls(options);
  const isSettled = (call: MessagePart): boolean =>
    isResponded(call) || hasResult(call) || call.state === 'output-denied';
  return calls.some(isResponded) && calls.every(isSettled);
}
