import type { Backend } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import type { UIMessage } from '../../generated/types.js';
import { Channel } from './channel.js';
import { checkOpenHumanOptions, type OpenHumanBackendOptions } from './options.js';
import { fromStored, replyId, textOf, toStored } from './rows.js';
import { createCall, textIn } from './rpc.js';
import { findRunning, recoverReply } from './turn-state.js';

/** A backend for the OpenHuman core, from before or after it began to store replies itself. */
export function openHumanBackend(options: OpenHumanBackendOptions): Backend {
  checkOpenHumanOptions(options);
  const channel = new Channel(options);
  const call = createCall(options, () => channel.reopen());

  return {
    name: options.name ?? `openhuman ${String(options.baseUrl).replace(/\/*([?#].*)?$/s, '')}`,
    facts: {
      // Where the core stores a reply too, our append has the same id and changes nothing.
      savedBy: 'client',
      // No core deduplicates prompts, early ones nothing, and none ever replaces a row.
      idempotentSaves: false,
      freshReads: true,
      history: 'last',
      turnNeedsSavedPrompt: true,
      regenerate: 'last',
    },
    body: options.body,
    connect: (sink) => channel.open(sink),
    watchThread: ({ threadId, signal }) => channel.join(threadId, signal),

    async startTurn({ threadId, headers, messages, body = {} }) {
      if (body.queue_mode !== undefined) {
        const problem = "'queue_mode' cannot be set: a thread's turns are sent one at a time.";
        throw new ChatError('permanent', problem);
      }
      const message = textOf(messages.at(-1) as UIMessage);
      const params = { ...body, client_id: channel.clientId, message };
      // Never aborted: a stop needs the answer, which names the turn.
      const answer = await call('channel_web_chat', { threadId, headers }, params);
      const turnKey = textIn(answer.request_id);
      if (!turnKey) throw new ChatError('unknown', 'The core did not name the turn.');
      return { turnKey, events: [{ type: 'start', messageId: replyId(turnKey) }] };
    },

    resumeTurn: (request) => findRunning(call, request),
    recoverReply: (request) => recoverReply(call, request),

    stopTurn: (request) =>
      call('channel_web_cancel', request, {
        client_id: channel.clientId,
        request_id: request.turnKey,
      }),

    async loadMessages(request) {
      const { messages } = await call('threads_messages_list', request);
      if (Array.isArray(messages) && messages.every(isObject)) return messages.map(fromStored);
      throw new ChatError('invalid-response', 'The core did not answer with a list of messages.');
    },

    async saveMessage(request) {
      await call('threads_message_append', request, { message: toStored(request.message) });
    },

    deleteThread: (request) =>
      call('threads_delete', request, { deleted_at: new Date().toISOString() }),
  };
}
