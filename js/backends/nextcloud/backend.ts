import type { Backend, BackendRequest, Reply, Rows } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { ChatError, toChatError } from '../../core/errors.js';
import type { UIMessage } from '../../generated/types.js';
import { bodyOf, isNextcloudId, Session } from './api.js';
import { checkNextcloudOptions, type NextcloudBackendOptions } from './options.js';
import { toEvents, toRecoveredRow, toRow } from './translate.js';

/** A backend for the chat of Nextcloud Assistant. A thread's id is its session's. */
export function nextcloudBackend(options: NextcloudBackendOptions): Backend {
  checkNextcloudOptions(options);
  const sessionOf = ({ threadId, signal }: { threadId: string; signal?: AbortSignal }): Session =>
    new Session(options, threadId, signal);

  return {
    name: options.name ?? `nextcloud ${String(options.baseUrl).replace(/\/*([?#].*)?$/s, '')}`,
    facts: {
      savedBy: { prompts: 'client', replies: 'both' },
      turnNeedsSavedPrompt: true,
      freshReads: true,
      history: 'last',
      regenerate: 'last',
      pollEveryMs: options.pollEveryMs ?? 1000,
    },
    // No signal: a stop needs the answer, which names the task to cancel.
    startTurn: ({ threadId, messages }) => startTurn(sessionOf({ threadId }), messages),
    async resumeTurn(request) {
      const session = sessionOf(request);
      const turnKey = request.turnKey ?? (await session.runningTask());
      if (turnKey === null) return null;
      const state = await session.check(turnKey);
      const events = state && toEvents(state);
      return events && { turnKey, events };
    },
    async stopTurn(request) {
      const session = sessionOf(request);
      const taskId = request.turnKey ?? (await session.runningTask());
      if (taskId !== null) await session.cancel(taskId);
    },
    async recoverReply(request) {
      const task = request.turnKey ? await sessionOf(request).task(request.turnKey) : null;
      return task?.status === 'STATUS_SUCCESSFUL' ? toRecoveredRow(task.output ?? {}) : null;
    },
    loadMessages: (request) => loadMessages(sessionOf(request), request),
    saveMessage: (request) => saveMessage(sessionOf(request), request),
    async deleteMessage(request) {
      // Any other id is of a message that never became a row.
      if (isNextcloudId(request.messageId)) {
        await sessionOf(request).deleteMessage(request.messageId);
      }
    },
    deleteThread: (request) => sessionOf(request).delete(),
  };
}

/** A regeneration starts the same way, because `/regenerate` deletes the old reply first. */
async function startTurn(session: Session, messages: UIMessage[]): Promise<Reply> {
  const prompt = textOf(messages.at(-1) as UIMessage);
  const newest = await session.lastPrompt().catch((error) => {
    // Whatever became of this read, no task has been started.
    const failure = toChatError(error, 'unknown');
    throw failure.code === 'unknown'
      ? new ChatError('transient', failure.message, failure)
      : failure;
  });
  if (!isSameText(newest?.content, prompt)) {
    throw new ChatError('permanent', "Nextcloud can answer only a chat's newest prompt.");
  }
  try {
    return { turnKey: await session.generate() };
  } catch (error) {
    if (bodyOf(error).error !== 'session_already_thinking') throw error;
    // It may be thinking about this very prompt: a browser repeats a GET whose connection broke.
    const turnKey = await session.runningTask();
    const task = turnKey === null ? null : await session.task(turnKey);
    if (turnKey !== null && isSameText(task?.input?.input, prompt)) return { turnKey };
    const problem = 'Nextcloud is still answering another prompt in this chat.';
    throw new ChatError('transient', problem, error as ChatError);
  }
}

async function loadMessages(
  session: Session,
  { limit, before }: BackendRequest<'loadMessages'>,
): Promise<Rows> {
  // The server pages by offset, which a deletion shifts past a row. Only ids find older ones safely.
  const rows = before
    ? (await session.messages(0)).filter(({ id }) => id < Number(before))
    : await session.messages(limit + 1);
  return { messages: rows.slice(-limit).map(toRow), hasOlder: rows.length > limit };
}

async function saveMessage(
  session: Session,
  { message, after }: BackendRequest<'saveMessage'>,
): Promise<{ id: number }> {
  const refuse = (problem: string): never => {
    throw new ChatError('unsupported', problem);
  };
  if (message.role !== 'assistant') {
    if (message.role !== 'user' || message.parts.some(({ type }) => type !== 'text')) {
      refuse("Only a user's text can be sent to Nextcloud.");
    }
    return session.append('human', textOf(message));
  }
  const marks = isObject(message.metadata) && message.metadata.replykeep;
  if (isObject(marks) && marks.outcome) {
    refuse('This reply is incomplete, and would look whole in Nextcloud.');
  }
  if (((await session.lastPrompt())?.id ?? 0) > Number(after)) {
    refuse('Nextcloud can only append, and a later prompt now follows this reply.');
  }
  return session.append('assistant', textOf(message));
}

function textOf({ parts }: UIMessage): string {
  return parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n\n');
}

function isSameText(stored: unknown, ours: string): boolean {
  return (
    typeof stored === 'string' && stored.replace(/[\s\0]/g, '') === ours.replace(/[\s\0]/g, '')
  );
}
