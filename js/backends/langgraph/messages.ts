// Our messages as LangChain's, where a reply is one message for each step and each result.

import { type Fields, fieldsOf, listOf } from '../../core/history/parts.js';
import { toRow } from '../../core/history/row.js';
import type { UIMessage } from '../../generated/types.js';

const isCall = (part: Fields): boolean => 'toolCallId' in part;

const isPrompt = ({ type }: Fields): boolean => type === 'human';

/** The messages between the prompt at `index` and the next. */
export function turnAfter(stored: Fields[], index: number): Fields[] {
  const later = stored.slice(index + 1);
  const end = later.findIndex(isPrompt);
  return end < 0 ? later : later.slice(0, end);
}

/** What `stored`, the thread's messages, lacks at the end of `messages`. */
export function lacking(stored: Fields[], messages: UIMessage[]): Fields[] {
  const known = new Set(stored.map(({ id }) => id));
  const lastKnown = messages.findLastIndex(({ id }) => known.has(id));
  // A reply may be stored in part, or not at all.
  const replyAt = messages[lastKnown]?.role === 'assistant' ? lastKnown : lastKnown + 1;
  const reply = messages[replyAt];
  if (lastKnown < 0 || reply?.role !== 'assistant')
    return toMessages(messages.slice(lastKnown + 1));
  // Its steps can go in only while its turn is the thread's last.
  const promptAt = stored.findLastIndex(isPrompt);
  const isOpen = stored.findIndex(({ id }) => id === messages[lastKnown]?.id) >= promptAt;
  const steps = isOpen ? lackingSteps(turnAfter(stored, promptAt), reply) : [];
  return [...steps, ...toMessages(messages.slice(replyAt + 1))];
}

export function toMessages(messages: UIMessage[]): Fields[] {
  return messages.flatMap((it) =>
    it.role === 'assistant' ? lackingSteps([], it) : [toPrompt(it)],
  );
}

/** Whether a stored message says what these parts do. */
export function hasText(stored: Fields, parts: readonly Fields[]): boolean {
  return textOf(toRow(stored)?.parts ?? []).trim() === textOf(parts).trim();
}

function textOf(parts: readonly Fields[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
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
  const steps = stepsOf(reply);
  // A graph may stream a call to a model and not store it, so steps cannot be counted off.
  const lastStored = steps.findLastIndex((step) => said.some((message) => isStep(message, step)));
  // If a run has ended well, its graph has stored what it meant to.
  const mayAdd = !said[0] || (lastStored >= 0 && Boolean(fieldsOf(marks).outcome));
  return steps.flatMap((step, index) => {
    const id = index === 0 ? reply.id : `${reply.id}-${index}`;
    // A model refuses a call that has no result, so one that was cut short stays out.
    const calls = step.filter((part) => isCall(part) && hasResult(part) && !('rawInput' in part));
    const results = calls.filter(({ toolCallId }) => !answered.has(toolCallId)).map(toResult);
    if (index <= lastStored) return index === lastStored ? results : [];
    const content = textOf(step);
    if (!mayAdd || (!content && !calls[0])) return [];
    const made = {
      content,
      tool_calls: calls.map(toCall),
      response_metadata: { replykeep: marks },
    };
    return [{ type: 'ai', id, ...made }, ...results];
  });
}

function isStep(stored: Fields, step: Fields[]): boolean {
  const [call] = listOf(stored.tool_calls);
  return call ? step.some(({ toolCallId }) => toolCallId === call.id) : hasText(stored, step);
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
