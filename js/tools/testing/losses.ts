// What a store has made of a message, as both the checker and the conformance suite judge it.

import type { MessagePart } from '../../core/parts.js';
import { toolNameOf } from '../../core/tools.js';
import { squeeze, textOf } from './text.js';

export const callsIn = (parts: readonly MessagePart[]): MessagePart[] =>
  parts.filter(({ toolCallId }) => toolCallId);

/** Says what `stored` lacks of a tool turn. It may be the parts of any number of rows. */
export function lossOfToolTurn(
  streamed: readonly MessagePart[],
  stored: readonly MessagePart[],
): string | undefined {
  const left = callsIn(stored);
  for (const call of callsIn(streamed)) {
    const name = toolNameOf(call);
    const byId = left.findIndex(({ toolCallId }) => toolCallId === call.toolCallId);
    // A store may give calls ids of its own.
    const index = byId < 0 ? left.findIndex((part) => toolNameOf(part) === name) : byId;
    const [kept] = index < 0 ? [] : left.splice(index, 1);
    if (!kept) return `The store lacks the call of '${name}'.`;
    if (hasInput(call) && !hasInput(kept)) return `The stored call of '${name}' lacks its input.`;
    if (hasResult(call) && !hasResult(kept)) {
      return `The stored call of '${name}' lacks its result.`;
    }
  }
  if (left[0]) return `The store has a call of '${toolNameOf(left[0])}' more than was streamed.`;
  const hasText = squeeze(textOf({ parts: stored })).includes(squeeze(textOf({ parts: streamed })));
  return hasText ? undefined : 'The store has the calls, but not all the text around them.';
}

const hasInput = ({ input }: MessagePart): boolean => Object.keys(input ?? {}).length > 0;

const hasResult = ({ output, errorText }: MessagePart): boolean =>
  (output ?? errorText ?? undefined) !== undefined;

/** Says where `stored` parts from `sent`, unless it holds all of it. */
export function lossOfText(sent: string, stored: string): string | undefined {
  if (squeeze(stored).includes(squeeze(sent))) return undefined;
  const [wanted, found] = [[...squeeze(sent)], [...squeeze(stored)]];
  const at = wanted.findIndex((character, index) => character !== found[index]);
  if (at === found.length) return `was cut to ${stored.length} of its ${sent.length} characters`;
  const excerpt = (text: string[]): string => JSON.stringify(text.slice(at, at + 12).join(''));
  return `has ${excerpt(found)} in place of ${excerpt(wanted)}`;
}

/** Whether `stored` has the `old` reply beside the `fresh` one. The two may say the same. */
export function keepsOldText(stored: string, fresh: string, old: string): boolean {
  const [all, own] = [squeeze(stored), squeeze(fresh)];
  const rests = [all.indexOf(own), all.lastIndexOf(own)]
    .filter((at) => at >= 0)
    .map((at) => all.slice(0, at) + all.slice(at + own.length));
  return rests.some((rest) => rest.includes(squeeze(old)));
}

export const LOOKS_THE_SAME =
  'Both replies had the same text and id, so the new row looks like the old.';

/** How to mend a server. Each names the option that helps where the server cannot be changed. */
export const FIXES = {
  toolTurn:
    'Store every step of a turn: its text, and each call with its input and its result. ' +
    'Give them all back in the history.',
  text:
    'Keep text in a column with no limit, in full UTF-8 (in MySQL, LONGTEXT and utf8mb4). ' +
    'Decode a body as a whole, and not chunk by chunk.',
  paging:
    'Give the newest `limit` rows, or those before the row `before`, oldest first, and say ' +
    '`hasOlder`. Or give all rows at once: many stores have a default limit that must be turned off.',
  edit:
    'On an edit, replace the prompt that `messageId` names and delete all that follows it. If the ' +
    "chat route cannot, delete those rows in httpBackend's `truncate`, or have the backend say " +
    '`edits: false`.',
  regeneration:
    "Store a regeneration as a row of its own in place of the old reply's. If the server cannot, " +
    "have the backend say `regenerate: 'never'`.",
};
