// Starting a task, and following it.

import type { Reply, Row } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import type { ReplyEvent, UIMessage } from '../../generated/types.js';
import { answerIn, askingRow, isAnswerTo, openQuestion, questionAfter } from './agent.js';
import { bodyOf, harmless, type Session, type StoredMessage } from './api.js';
import { groupRows, isAnswer, isReply, lastOf, readLastTurn } from './history.js';
import { appendForUser } from './store.js';
import { isBlank, isRunning, textOf, toEnding, toProgress, toRecoveredRow } from './translate.js';
import { fromTurnKey, type Turn, toTurnKey } from './turn-key.js';

/** A regeneration starts the same way, because `/regenerate` deletes the old reply first. */
export async function answerPrompt(session: Session, prompt: UIMessage): Promise<Reply> {
  const rows = await harmless(readLastTurn(session));
  const newest = lastOf(rows, ({ role }) => role === 'human');
  if (newest && isAnswer(newest)) {
    const problem = 'Nextcloud cannot go back to a prompt once its agent has been answered.';
    throw new ChatError('permanent', problem);
  }
  if (!isSameText(newest?.content, textOf(prompt))) {
    throw new ChatError('permanent', "Nextcloud can answer only a chat's newest prompt.");
  }
  return { turnKey: await generate(session, textOf(prompt), false) };
}

/** Confirms or declines the agent's actions, with the requests that Nextcloud's own page makes. */
export async function answerAgent(session: Session, reply: UIMessage): Promise<Reply> {
  const answer = answerIn(reply);
  if (!answer) {
    const problem = "Nextcloud goes on with a reply only after an answer to its agent's question.";
    throw new ChatError('unsupported', problem);
  }
  const rows = await harmless(readLastTurn(session));
  const state = await harmless(session.state());
  // `/generate` would confirm whatever is pending now. The second is a question that left no row.
  const questions = [openQuestion(rows, state), questionAfter(rows, state)];
  if (!askingRow(rows) || !questions.some((question) => isAnswerTo(answer, question))) {
    throw new ChatError('permanent', 'The agent is no longer waiting for this answer.');
  }
  // An attempt that failed may have left the row.
  if (!rows.slice(-1).some(isAnswer)) await harmless(appendForUser(session, '', rows));
  return { turnKey: toTurnKey({ taskId: await generate(session, '', answer.approved), answer }) };
}

async function generate(session: Session, input: string, confirms: boolean): Promise<number> {
  try {
    return await session.generate(confirms);
  } catch (error) {
    if (bodyOf(error).error !== 'session_already_thinking') throw error;
    // It may be thinking about this very input: a browser repeats a GET whose connection broke.
    const taskId = await session.runningTask();
    const given = taskId === null ? null : (await session.task(taskId))?.input;
    const isOurs = isSameText(given?.input, input) && Boolean(given?.confirmation) === confirms;
    if (taskId !== null && isOurs) return taskId;
    const problem = 'Nextcloud is still answering another prompt in this chat.';
    throw new ChatError('transient', problem, error as ChatError);
  }
}

export async function resumeTurn(session: Session, key?: string): Promise<Reply | null> {
  const turn = key ? fromTurnKey(key) : await findTurn(session);
  const state = turn && (await session.check(turn.taskId));
  if (!turn || !state) return null;
  const turnKey = toTurnKey(turn);
  // Its text would make a second message, beside the reply whose rows are about to have it.
  if (turn.isFound) return 'id' in state || !isRunning(state) ? null : { turnKey };
  const events = 'id' in state ? await endingOf(session, turn, state) : toProgress(state, turn);
  return events && { turnKey, events };
}

async function findTurn(session: Session): Promise<Turn | null> {
  const taskId = await session.runningTask();
  if (taskId === null) return null;
  const [last] = groupRows(await readLastTurn(session)).slice(-1);
  return { taskId, isFound: last?.some(isAnswer) };
}

async function endingOf(session: Session, turn: Turn, row: StoredMessage): Promise<ReplyEvent[]> {
  const { sessionAgencyPendingActions } = row;
  if (!sessionAgencyPendingActions && !isBlank(row)) return toEnding(row, turn);
  // The actions are the session's, so they may be a later reply's.
  const rows = await readLastTurn(session);
  if (rows.at(-1)?.id !== row.id) return toEnding(row, turn);
  const question = openQuestion(rows, await session.state());
  if (!isBlank(row) || turn.answer) return toEnding(row, turn, question);
  if (!question) return [{ type: 'error', message: "Nextcloud's reply is empty." }];
  // A bare question is no replacement for a regenerated reply. A read shows it after that one.
  const isRegenerated = rows.slice(-2).every(isReply);
  return toEnding(row, turn, isRegenerated ? undefined : question);
}

export async function stopTurn(session: Session, key?: string): Promise<void> {
  const taskId = key ? fromTurnKey(key).taskId : await session.runningTask();
  if (taskId !== null) await session.cancel(taskId);
}

export async function recoverReply(session: Session, key?: string): Promise<Row | null> {
  const turn = key ? fromTurnKey(key) : undefined;
  const task = turn && !turn.isFound ? await session.task(turn.taskId) : null;
  if (!turn || task?.status !== 'STATUS_SUCCESSFUL') return null;
  const output = task.output ?? {};
  if (!turn.answer && !output.actions) return toRecoveredRow([], output);
  const rows = await readLastTurn(session);
  // The copy has to be of the whole reply, and has no place once the chat has gone on.
  const [last] = groupRows(rows).slice(-1);
  const earlier = turn.answer ? last : [];
  if (!earlier || (turn.answer && !earlier.slice(-1).some(isAnswer))) return null;
  const question = output.actions ? questionAfter(rows, await session.state()) : undefined;
  return toRecoveredRow(earlier, output, question);
}

function isSameText(stored: unknown, ours: string): boolean {
  return (
    typeof stored === 'string' && stored.replace(/[\s\0]/g, '') === ours.replace(/[\s\0]/g, '')
  );
}
