// Warnings in development about set-ups that cannot work. They change nothing that the runtime does.

import type { BackendCall } from '../generated/types.js';
import type { ChatEvent } from './events.js';
import type { Internals } from './inspection.js';
import type { Listeners } from './listeners.js';
import type { Message } from './snapshot.js';

const HINTS = {
  emptyHistory:
    'The history has none of the messages that were sent, so all will show as unsaved. Check ' +
    'that the history route, or `loadMessages`, reads the thread that the chat route saves to. ' +
    "If your server saves nothing, leave out `loadMessages` and use `savedBy: 'device'`.",
  noReplyId:
    "With `savedBy: 'both'`, a lost reply is saved under the id that its stream gave, and this " +
    'stream gave none. Have the server send `messageId` in its `start` chunk (with the AI SDK, ' +
    "pass `generateMessageId`), or use `savedBy: 'server'`.",
  noPaging:
    'The history ignores `before`, so long threads are read whole, or lose their beginning. ' +
    'Return up to `limit` rows that come before that id, or if it already gives all rows, return ' +
    '`{ messages, hasOlder: false }`.',
};

/** For the whole page, since a provider makes a client for each account. */
const given = new Set<keyof typeof HINTS>();

function give(hint: keyof typeof HINTS): void {
  if (!given.has(hint)) console.warn(`replykeep: ${HINTS[hint]}`);
  given.add(hint);
}

const isWholeReply = ({ role, outcome }: Message): boolean =>
  role === 'assistant' && outcome === 'complete';

export function giveHints(
  { engine, config, threads }: Internals,
  events: Listeners<ChatEvent>,
): void {
  const { savedBy, idempotent } = config.facts.replies;
  let hasConfirmedAny = false;
  engine.watchers.add(() => {
    for (const thread of threads.values()) {
      const { messages } = thread.getSnapshot();
      hasConfirmedAny ||= messages.some(({ save }) => save.state === 'confirmed');
      const last = messages.at(-1);
      const isOurs = last?.save.onDevice && last.save.state === 'pending';
      const isUnnamed = isOurs && isWholeReply(last) && !last.serverId;
      if (isUnnamed && savedBy === 'both' && idempotent) give('noReplyId');
    }
  });

  events.add(({ type, threadId = '', error }) => {
    if (type !== 'unsaved' || error?.code !== 'not-stored' || hasConfirmedAny) return;
    if (threads.get(threadId)?.getSnapshot().messages.some(isWholeReply)) give('emptyHistory');
  });

  engine.onAnswer = (request, answer) => {
    const call = JSON.parse(request) as BackendCall;
    if (call.method !== 'loadMessages' || !call.before) return;
    const page = JSON.parse(answer) as { messages?: unknown } | null;
    const rows = page?.messages ?? page;
    // A page that ends at `before` has only counted that row in.
    const index = Array.isArray(rows) ? rows.findIndex((row) => `${row?.id}` === call.before) : -1;
    if (index >= 0 && index < (rows as unknown[]).length - 1) give('noPaging');
  };
}
