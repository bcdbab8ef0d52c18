// Our messages as LangChain's, where a reply is one message for each step and each result.

import { type Fields, fieldsOf, listOf } from '../../core/history/parts.js';
import type { UIMessage } from '../../generated/types.js';

const isCall = (part: Fields): boolean => 'toolCallId' in part;

/** What `stored`, the thread's messages, lacks of `messages` from its own last prompt on. */
export function lacking(stored: Fields[], messages: UIMessage[]): Fields[] {
  const promptAt = stored.findLastIndex(({ type }) => type === 'human');
  const known = new Set(stored.map(({ id }) => id));
  const start = messages.findLastIndex(({ id, role }) => role !== 'assistant' && known.has(id));
  // Our reply to a prompt can go in only while that prompt is the thread's last.
  const isOpen = start < 0 || messages[start]?.id === stored[promptAt]?.id;
  return messages.slice(start + 1).flatMap((message, index) => {
    if (message.role !== 'assistant') return [toPrompt(message)];
    if (index > 0 || start < 0) return known.has(message.id) ? [] : lackingSteps([], message);
    return isOpen ? lackingSteps(stored.slice(promptAt + 1), message) : [];
  });
}

export function toPrompt({ id, role, parts }: UIMessage): Fields {
  const type = role === 'user' ? 'human' : 'system';
  const blocks = (parts as Fields[]).flatMap(toBlock);
  const isPlain = blocks.length === 1 && blocks[0]?.type === 'text';
  return { type, id, content: isPlain ? blocks[0]?.text : blocks };
}

function toBlock({ type, text, url, mediaType, filename }: Fields): Fields[] {
  if (type === 'text') return [{ type, text }];
  if (type !== 'file') return [];
  if (String(mediaType).startsWith('image/')) return [{ type: 'image_url', image_url: { url } }];
  const base64 = /^data:[^,]*;base64,(.*)/s.exec(String(url))?.[1];
  return [{ type, mime_type: mediaType, extras: { filename }, ...(base64 ? { base64 } : { url }) }];
}

/** The steps and results of `reply` that are not among `stored`, the messages after its prompt. */
export function lackingSteps(stored: Fields[], reply: UIMessage): Fields[] {
  const said = stored.filter(({ type }) => type === 'ai');
  const answered = new Set(stored.map((message) => message.tool_call_id));
  const isAnother = said[0] && said.every(({ id }) => id !== reply.id);
  if (isAnother) return [];
  const marks = fieldsOf(reply.metadata).replykeep;
  return stepsOf(reply).flatMap((step, index) => {
    const id = index === 0 ? reply.id : `${reply.id}-${index}`;
    // A model refuses a call that has no result, so one that was cut short stays out.
    const calls = step.filter((part) => isCall(part) && hasResult(part) && !('rawInput' in part));
    const results = calls.filter(({ toolCallId }) => !answered.has(toolCallId)).map(toResult);
    if (index < said.length) return index === said.length - 1 ? results : [];
    const content = step.map((part) => (part.type === 'text' ? part.text : '')).join('');
    if (!content && !calls[0]) return [];
    const made = {
      content,
      tool_calls: calls.map(toCall),
      response_metadata: { replykeep: marks },
    };
    return [{ type: 'ai', id, ...made }, ...results];
  });
}

function stepsOf(reply: UIMessage): Fields[][] {
  const steps: Fields[][] = [[]];
  for (const part of reply.parts as Fields[]) {
    if (part.type === 'step-start') steps.push([]);
    else steps.at(-1)?.push(part);
  }
  return steps.filter((step) => step.some((part) => part.type === 'text' || isCall(part)));
}

function hasResult({ state }: Fields): boolean {
  return String(state).startsWith('output-');
}

function toCall({ type, toolName, toolCallId, input }: Fields): Fields {
  return {
    id: toolCallId,
    name: toolName ?? String(type).slice('tool-'.length),
    args: input ?? {},
  };
}

function toResult({ toolCallId, state, output, errorText }: Fields): Fields {
  const isGood = state === 'output-available';
  const said = isGood ? output : (errorText ?? 'The user denied this call.');
  const content = typeof said === 'string' ? said : JSON.stringify(said ?? null);
  return { type: 'tool', tool_call_id: toolCallId, content, status: isGood ? 'success' : 'error' };
}

/** Gives a row the marks that were saved with it, by which half a reply does not look whole. */
export function withMarks(message: Fields): Fields {
  const { replykeep } = fieldsOf(message.response_metadata);
  return replykeep ? { ...message, metadata: { replykeep } } : message;
}

/** The calls of the thread's last step that have no result. */
export function openCalls(stored: Fields[]): Fields[] {
  const step = stored.findLastIndex(({ type }) => type !== 'tool');
  const answered = new Set(stored.slice(step + 1).map((message) => message.tool_call_id));
  return listOf(stored[step]?.tool_calls).filter(({ id }) => !answered.has(id));
}
