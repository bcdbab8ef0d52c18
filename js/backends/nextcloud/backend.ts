import type { Backend } from '../../core/backend.js';
import type { UIMessage } from '../../generated/types.js';
import { bareUrl } from '../http/request.js';
import { isNextcloudId, Session } from './api.js';
import { checkNextcloudOptions, type NextcloudBackendOptions } from './options.js';
import { deleteMessage, loadMessages, saveMessage } from './store.js';
import { answerAgent, answerPrompt, recoverReply, resumeTurn, stopTurn } from './turns.js';

/** A backend for the chat of Nextcloud Assistant. A thread's id is its session's. */
export function nextcloudBackend(options: NextcloudBackendOptions): Backend {
  checkNextcloudOptions(options);
  const sessionOf = ({ threadId, signal }: { threadId: string; signal?: AbortSignal }): Session =>
    new Session(options, threadId, signal);

  return {
    name: options.name ?? `nextcloud ${bareUrl(options.baseUrl)}`,
    facts: {
      savedBy: { prompts: 'client', replies: 'both' },
      turnNeedsSavedPrompt: true,
      freshReads: true,
      history: 'last',
      regenerate: 'last',
      pollEveryMs: options.pollEveryMs ?? 1000,
    },
    async startTurn({ threadId, messages }) {
      const last = messages.at(-1) as UIMessage;
      // No signal: a stop needs the answer, which names the task to cancel.
      const session = sessionOf({ threadId });
      return last.role === 'assistant' ? answerAgent(session, last) : answerPrompt(session, last);
    },
    resumeTurn: async (request) => resumeTurn(sessionOf(request), request.turnKey),
    stopTurn: async (request) => stopTurn(sessionOf(request), request.turnKey),
    recoverReply: async (request) => recoverReply(sessionOf(request), request.turnKey),
    loadMessages: (request) => loadMessages(sessionOf(request), request),
    saveMessage: (request) => saveMessage(sessionOf(request), request),
    async deleteMessage(request) {
      // Any other id is of a message that never became a row.
      if (isNextcloudId(request.messageId)) {
        await deleteMessage(sessionOf(request), Number(request.messageId));
      }
    },
    deleteThread: (request) => sessionOf(request).delete(),
  };
}
