import type { Backend } from '../../core/backend.js';
import { isObject } from '../../core/check.js';
import { ChatError } from '../../core/errors.js';
import type { UIMessage } from '../../generated/types.js';
import { bareUrl } from '../http/request.js';
import {
  listApprovals,
  type OpenHumanAnswer,
  type OpenHumanApproval,
  sendAnswer,
} from './approvals.js';
import { Channel } from './channel.js';
import { checkOpenHumanOptions, type OpenHumanBackendOptions } from './options.js';
import { fromStored, replyId, textOf, toStored } from './rows.js';
import { createRpc, textIn } from './rpc.js';
import { stopTurn } from './stop.js';
import { findRunning, recoverReply } from './turn-state.js';

export interface OpenHumanBackend extends Backend {
  /** Lets a waiting turn go on. Resolves to false if the request had been answered, or had expired. */
  answerApproval(approval: OpenHumanApproval, answer: OpenHumanAnswer): Promise<boolean>;
  /** The tool calls that wait in all of the core's threads, those that no reply shows included. */
  listApprovals(): Promise<OpenHumanApproval[]>;
}

/** A backend for the OpenHuman core, from before or after it began to store replies itself. */
export function openHumanBackend(options: OpenHumanBackendOptions): OpenHumanBackend {
  checkOpenHumanOptions(options);
  const channel = new Channel(options);
  const { call, invoke } = createRpc(options, () => channel.reopen());
  /** By thread. An early core knows a turn by its socket's id, which a reconnect changes. */
  const starters = new Map<string, string>();

  return {
    name: options.name ?? `openhuman ${bareUrl(options.baseUrl)}`,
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
      starters.set(threadId, params.client_id);
      // Never aborted: a stop needs the answer, which names the turn.
      const answer = await call('channel_web_chat', { threadId, headers }, params);
      const turnKey = textIn(answer.request_id);
      if (!turnKey) throw new ChatError('unknown', 'The core did not name the turn.');
      // The core took a bare yes or no as the answer to an approval, and started nothing.
      if (channel.routers.some((router) => router.isApproval(turnKey))) {
        return { events: [{ type: 'finish' }] };
      }
      for (const router of channel.routers) router.noteRunning(threadId, turnKey);
      return { turnKey, events: [{ type: 'start', messageId: replyId(turnKey) }] };
    },

    async resumeTurn(request) {
      const turn = await findRunning(call, request);
      if (!turn) return null;
      for (const router of channel.routers) router.noteRunning(request.threadId, turn.turnKey);
      return turn;
    },

    recoverReply: (request) => recoverReply(call, request),

    stopTurn: (request) =>
      stopTurn(call, request, starters.get(request.threadId) ?? channel.clientId),

    async loadMessages(request) {
      const { messages } = await call('threads_messages_list', request);
      if (Array.isArray(messages) && messages.every(isObject)) return fromStored(messages);
      throw new ChatError('invalid-response', 'The core did not answer with a list of messages.');
    },

    async saveMessage(request) {
      await call('threads_message_append', request, { message: toStored(request.message) });
    },

    deleteThread: (request) =>
      call('threads_delete', request, { deleted_at: new Date().toISOString() }),

    listApprovals: () => listApprovals(invoke),

    async answerApproval(approval, answer) {
      const isTaken = await sendAnswer(invoke, approval, answer);
      const decision = answer.approved ? 'approved' : 'denied';
      for (const router of channel.routers)
        router.noteAnswer(approval, isTaken ? decision : 'unknown');
      return isTaken;
    },
  };
}
