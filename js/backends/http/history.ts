// What the formats share in turning a thread into a request.

import type { Body } from '../../core/backend.js';
import type { UIMessage } from '../../generated/types.js';

/** What a format makes its request from. */
export interface Turn {
  id: string;
  turnId: string;
  messages: UIMessage[];
}

export type BuildRequest = (turn: Turn, body: Body) => Body;

/** What a decoder has kept with a part for its server, under that server's key. */
type Notes = Record<string, Record<string, unknown> | undefined>;

/** Any part. Its `type` says which of the fields it has. */
export interface Piece {
  type: string;
  text: string;
  url: string;
  mediaType: string;
  filename?: string;
  kind?: string;
  data?: { id?: string };
  toolCallId: string;
  toolName?: string;
  state?: string;
  input?: unknown;
  rawInput?: unknown;
  output?: unknown;
  errorText?: string;
  providerExecuted?: boolean;
  approval?: { id: string; approved?: boolean; reason?: string };
  providerMetadata?: Notes;
  callProviderMetadata?: Notes;
  resultProviderMetadata?: Notes;
}

export const isCall = (part: Piece): boolean => /^(tool-|dynamic-tool$)/.test(part.type);
export const isClientCall = (part: Piece): boolean => isCall(part) && !part.providerExecuted;
export const hasOutput = (part: Piece): boolean => part.state === 'output-available';
export const nameOf = (call: Piece): string => call.toolName ?? call.type.slice(5);
export const argumentsOf = (call: Piece): string => JSON.stringify(call.input ?? {});
export const piecesOf = (message: UIMessage): Piece[] => message.parts as unknown as Piece[];
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function textOf(parts: Piece[], type = 'text'): string {
  return parts.map((part) => (part.type === type ? part.text : '')).join('');
}

/** A reply is one message of the model's for each step, with that step's results after it. */
export function stepsOf(message: UIMessage): Piece[][] {
  const parts = piecesOf(message);
  const isMarked = parts.some(({ type }) => type === 'step-start');
  let step: Piece[] = [];
  const steps = [step];
  for (const part of parts) {
    // Where a store has dropped the marks, text after a call is an answer to its result.
    const begins = isMarked ? part.type === 'step-start' : part.text && step.some(isClientCall);
    if (begins) {
      step = [];
      steps.push(step);
    }
    step.push(part);
  }
  return steps;
}

/** Model APIs refuse a call with no result, so every state gives one. */
export function resultOf(call: Piece): string {
  const { output, approval, errorText } = call;
  if (hasOutput(call)) return typeof output === 'string' ? output : JSON.stringify(output ?? null);
  if (call.state === 'output-denied' || approval?.approved === false) {
    return `The user denied this call. ${approval?.reason ?? ''}`.trim();
  }
  return errorText ?? 'The call has no result.';
}

/** A prompt's content: plain text if it has no files, which is all that some servers take. */
export function contentOf(
  message: UIMessage,
  toFile: (file: Piece) => unknown,
  type = 'text',
): string | unknown[] {
  const parts = piecesOf(message).filter((it) => it.type === 'file' || textOf([it]));
  if (parts.length < 2 && parts[0]?.type !== 'file') return textOf(parts);
  return parts.map((part) => (part.type === 'file' ? toFile(part) : { type, text: part.text }));
}

/** The bytes of a file whose URL holds them. */
export function base64Of({ url }: Piece): string | undefined {
  const [head, isBase64] = /^data:[^,]*?(;base64)?,/i.exec(url) ?? [];
  if (!head) return undefined;
  const data = url.slice(head.length);
  return isBase64 ? data : btoa(unescape(data.replace(/[^ -~]+/g, encodeURIComponent)));
}

export function toToolCall(call: Piece): Body {
  const made = { name: nameOf(call), arguments: argumentsOf(call) };
  return { id: call.toolCallId, type: 'function', function: made };
}
