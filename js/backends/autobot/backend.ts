import type { Backend, BackendRequest, Rows } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import type { UIMessage } from '../../generated/types.js';
import { bareUrl } from '../http/request.js';
import { Chat } from './api.js';
import { textsOf } from './content.js';
import { type AutoBotBackendOptions, checkAutoBotOptions } from './options.js';
import { groupRows, isPrompt, toMessage } from './rows.js';
import { saveReply } from './save.js';
import { toReplyEvents } from './stream.js';

/** A backend for AutoBot's streaming chat. A thread's id is its chat session's. */
export function autoBotBackend(options: AutoBotBackendOptions): Backend {
  checkAutoBotOptions(options);
  return {
    name: options.name ?? `autobot ${bareUrl(options.baseUrl)}`,
    facts: {
      savedBy: { prompts: 'server', replies: options.repair ? 'both' : 'server' },
      savesInPlace: true,
      freshReads: true,
      history: 'last',
      regenerate: 'never',
    },
    body: options.body,
    async startTurn(request) {
      const { role, parts } = request.messages.at(-1) as UIMessage;
      if (role !== 'user' || parts.some(({ type }) => type !== 'text')) {
        throw new ChatError('unsupported', "Only a user's text can be sent to AutoBot.");
      }
      const json = { context: {}, ...request.body, message: textsOf(parts).join('\n\n') };
      return {
        stream: toReplyEvents(await new Chat(options, request).stream(json, request.headers)),
      };
    },
    loadMessages: (request) => loadMessages(new Chat(options, request), request),
    ...(options.repair && {
      saveMessage: (request) => saveReply(new Chat(options, request), request),
    }),
    deleteThread: (request) => new Chat(options, request).delete(),
  };
}

async function loadMessages(
  chat: Chat,
  { limit, before }: BackendRequest<'loadMessages'>,
): Promise<Rows> {
  if (before === undefined) {
    const { rows, total } = await chat.newestRows();
    const groups = groupRows(rows);
    // A page may begin in the middle of a turn.
    const start = rows.length < total ? groups.findIndex(isPrompt) : 0;
    if (start >= 0) {
      const hasOlder = rows.length < total || groups.length > limit;
      return { messages: groups.slice(start).slice(-limit).map(toMessage), hasOlder };
    }
  }
  const groups = groupRows(await chat.allRows());
  const end = groups.findIndex(({ id }) => id === before);
  // If that row has gone, all the rest are given: the runtime knows which it has already.
  const page = before && end < 0 ? groups : groups.slice(0, before ? end : undefined).slice(-limit);
  return { messages: page.map(toMessage), hasOlder: page.length > 0 && page[0] !== groups[0] };
}
