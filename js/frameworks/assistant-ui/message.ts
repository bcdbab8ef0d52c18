// Our messages, as assistant-ui shows them.

import {
  bindExternalStoreMessage,
  fromThreadMessageLike,
  type MessageStatus,
  type ThreadMessage,
  type ThreadMessageLike,
} from '@assistant-ui/react';
import { isObject } from '../../core/check.js';
import type { FilePart, MessagePart } from '../../core/parts.js';
import type { Message } from '../../core/snapshot.js';
import { isCall, toolNameOf } from '../../core/tools.js';
import type { Outcome } from '../../generated/types.js';
import { mcpAppOf } from './mcp-app.js';

export const RUNNING: MessageStatus = { type: 'running' };
export const COMPLETE: MessageStatus = { type: 'complete', reason: 'stop' };
export const failed = (error: string): MessageStatus => ({
  type: 'incomplete',
  reason: 'error',
  error,
});

const UNFINISHED: Record<Exclude<Outcome, 'complete'>, MessageStatus> = {
  streaming: RUNNING,
  stopped: { type: 'incomplete', reason: 'cancelled' },
  withheld: { type: 'incomplete', reason: 'content-filter' },
  // Its components mark no other reason, and half a reply must not look whole.
  interrupted: failed('The reply was interrupted.'),
  failed: failed('The reply failed.'),
};

const converted = new WeakMap<Message, ThreadMessage>();

/** The same object for the same message, so that a delta renders only its own. */
export function toThreadMessage(message: Message): ThreadMessage {
  const known = converted.get(message);
  if (known) return known;
  const { id, role, metadata } = message;
  const own = isObject(metadata) ? metadata : {};
  const custom = { ...own, ...(isObject(own.custom) && own.custom) };
  const submittedFeedback = isObject(own.submittedFeedback) ? own.submittedFeedback : undefined;
  const like = {
    role,
    ...contentOf(message),
    metadata: { custom, submittedFeedback },
  } as ThreadMessageLike;
  const result = fromThreadMessageLike(like, id, statusOf(message));
  bindExternalStoreMessage(result, message);
  converted.set(message, result);
  return result;
}

function statusOf({ outcome, parts, finishReason: reason }: Message): MessageStatus {
  if (outcome !== 'complete') return UNFINISHED[outcome];
  const has = (state: string): boolean => parts.some((part) => part.state === state);
  if (has('approval-requested')) return { type: 'requires-action', reason: 'interrupt' };
  if (has('input-available')) return { type: 'requires-action', reason: 'tool-calls' };
  if (reason === 'length' || reason === 'content-filter') return { type: 'incomplete', reason };
  return COMPLETE;
}

/** assistant-ui throws on a part that it does not expect of the role. */
function contentOf({ role, parts }: Message): { content: unknown; attachments?: unknown } {
  const shown = parts.filter(({ type }) => type !== 'step-start');
  if (role === 'assistant') return { content: shown.map(toReplyPart) };
  if (role === 'system') {
    return {
      content: shown.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n'),
    };
  }
  return {
    content: shown.filter(({ type }) => type !== 'file').map(toTextOrData),
    attachments: shown.filter((part) => part.type === 'file').map(toAttachment),
  };
}

function toReplyPart(part: MessagePart): object {
  if (isCall(part)) return toToolCall(part);
  switch (part.type) {
    case 'reasoning':
      return { type: 'reasoning', text: part.text };
    case 'file':
    case 'reasoning-file':
      return toFile(part as FilePart);
    case 'source-url':
      return { ...part, type: 'source', sourceType: 'url', id: part.sourceId };
    case 'source-document':
      return { ...part, type: 'source', sourceType: 'document', id: part.sourceId };
    case 'custom':
      return { type: 'data', name: part.kind, data: part.providerMetadata ?? null };
    default:
      return toTextOrData(part);
  }
}

/** A part that has no counterpart becomes data, named by its type. */
function toTextOrData(part: MessagePart): object {
  if (part.type === 'text') return { type: 'text', text: part.text };
  return part.type.startsWith('data-') ? part : { type: 'data', name: part.type, data: part };
}

function toFile({ url, mediaType, filename }: FilePart): object {
  return { type: 'file', data: url, mimeType: mediaType, filename };
}

function toAttachment(file: FilePart, index: number): object {
  const { url, mediaType, filename } = file;
  const isImage = /^image\//.test(mediaType);
  return {
    id: String(index),
    type: isImage ? 'image' : 'file',
    name: filename ?? mediaType,
    contentType: mediaType,
    status: { type: 'complete' },
    content: [isImage ? { type: 'image', image: url, filename } : toFile(file)],
  };
}

function toToolCall(part: MessagePart): object {
  const { toolCallId, providerExecuted, callProviderMetadata: providerMetadata } = part;
  const app = mcpAppOf(part);
  return {
    type: 'tool-call',
    toolCallId,
    toolName: toolNameOf(part),
    approval: approvalOf(part),
    providerExecuted,
    providerMetadata,
    mcp: app && { app },
    ...argsOf(part),
    ...resultOf(part),
  };
}

/** assistant-ui parses unfinished text itself, and notes which field is still arriving. */
function argsOf({ state, input, rawInput }: MessagePart): object {
  if (state === 'input-streaming' && typeof rawInput === 'string') return { argsText: rawInput };
  return { args: isObject(input) ? input : undefined };
}

function approvalOf({ approval }: MessagePart): object | undefined {
  if (!isObject(approval)) return undefined;
  const { descriptor, requestReason } = approval;
  const prompts = [approval.prompt, isObject(descriptor) && descriptor.prompt, requestReason];
  return { ...approval, prompt: prompts.find((prompt) => typeof prompt === 'string') };
}

function resultOf({ state, output, errorText, preliminary }: MessagePart): object | undefined {
  if (state === 'output-available') return { result: output ?? null, isPreliminary: preliminary };
  if (state === 'output-error') return { result: { error: errorText }, isError: true };
  if (state === 'output-denied')
    return { result: { error: 'The call was denied.' }, isError: true };
  return undefined;
}
