// Loading, saving and deleting messages.

import type { BackendRequest, Rows } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import { askingRow, callsIn, callsOfSteps, openQuestion } from './agent.js';
import { harmless, type Session, type StoredMessage } from './api.js';
import { groupRows, isPrompt, lastOf, readLastTurn, readRows } from './history.js';
import { textOf, toRow } from './translate.js';

export async function loadMessages(
  session: Session,
  { limit, before }: BackendRequest<'loadMessages'>,
): Promise<Rows> {
  const wanted = (rows: StoredMessage[]) =>
    groupRows(rows).filter(([{ id }]) => !before || id < Number(before));
  // The oldest group may lack its first rows, so it only shows that there are older ones.
  const isEnough = (rows: StoredMessage[]) =>
    wanted(rows).length > limit && (before !== undefined || rows.some(isPrompt));
  const rows = await readRows(session, isEnough, before ? Infinity : limit + 2);
  const mayAsk = !before && askingRow(rows);
  const question = mayAsk ? openQuestion(rows, await session.state()) : undefined;
  const groups = wanted(rows);
  const last = before ? undefined : groups.at(-1);
  const calls = last && question && (await callsOfSteps(session, rows, last, question));
  const messages = groups
    .slice(-limit)
    .map((group) => (group === last ? toRow(group, false, calls) : toRow(group, true)));
  return { messages, hasOlder: groups.length > limit };
}

export async function saveMessage(
  session: Session,
  { message, after }: BackendRequest<'saveMessage'>,
): Promise<{ id: number }> {
  const refuse = (problem: string): never => {
    throw new ChatError('unsupported', problem);
  };
  const text = textOf(message);
  const calls = callsIn(message);
  const isText = message.parts.every(({ type }) => type === 'text');
  if (message.role !== 'assistant' && (message.role !== 'user' || !isText)) {
    refuse("Only a user's text can be sent to Nextcloud.");
  }
  // An empty row stands for the agent's question, or for the answer to that.
  if (/^[\s\0]*$/.test(text) && calls.length === 0) {
    throw new ChatError('permanent', 'This message has no text for Nextcloud to store.');
  }
  if (message.role === 'user') {
    return appendForUser(session, text, await harmless(readLastTurn(session)));
  }
  const marks = isObject(message.metadata) && message.metadata.replykeep;
  if (isObject(marks) && marks.outcome) {
    refuse('This reply is incomplete, and would look whole in Nextcloud.');
  }
  if (calls.some(({ state }) => state !== 'approval-requested')) {
    refuse('Nextcloud can only append, and has the start of this reply already.');
  }
  const rows = await harmless(readLastTurn(session));
  if ((lastOf(rows, ({ role }) => role === 'human')?.id ?? 0) > Number(after)) {
    refuse('Nextcloud can only append, and a later prompt now follows this reply.');
  }
  return session.append('assistant', text, now());
}

/** The agent answers the user's row with the latest timestamp, so ours must be past the others'. */
export function appendForUser(session: Session, text: string, rows: StoredMessage[]) {
  const times = rows.filter(({ role }) => role === 'human').map(({ timestamp }) => timestamp + 1);
  return session.append('human', text, Math.max(now(), ...times));
}

/** Reads first: a reply may have several rows, and Assistant 3.5 fails on one that is gone. */
export async function deleteMessage(session: Session, messageId: number): Promise<void> {
  const isPassed = (rows: StoredMessage[]) => groupRows(rows).some(([{ id }]) => id < messageId);
  const rows = await harmless(readRows(session, isPassed));
  const group = groupRows(rows).find(([{ id }]) => id === messageId) ?? [];
  // The first row goes last, so that another attempt finds what is left.
  for (const { id } of [...group].reverse()) await session.deleteMessage(id);
}

function now(): number {
  return Math.floor(Date.now() / 1000);
}
