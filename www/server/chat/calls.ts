import { isToolUIPart, type UIMessage } from 'ai';

/** How many of a reply's tool calls have a result, or an answer to their request for approval. */
export function answeredCalls({ parts }: UIMessage): number {
  return parts
    .filter(isToolUIPart)
    .filter(({ state }) => state === 'approval-responded' || state.startsWith('output-')).length;
}
