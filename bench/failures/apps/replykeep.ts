import { createChatClient, httpBackend, type Message } from 'replykeep';
import { useChat } from 'replykeep/react';
import { API, isBusy, mount, THREAD, tell } from './app.ts';

const isMarked = ({ save, outcome }: Message): boolean =>
  ['unsaved', 'retrying'].includes(save.state) || ['interrupted', 'failed'].includes(outcome);

export function start(savedBy: 'server' | 'both'): void {
  const backend = httpBackend({
    api: API,
    savedBy,
    history: 'last',
    prepareSendMessagesRequest: ({ id, messages }) => ({ body: { id, message: messages.at(-1) } }),
  });
  const client = createChatClient({ account: false, backend, wasm: '/replykeep.wasm' });
  mount(() => {
    const chat = useChat({ client, id: THREAD, onError: tell });
    const parts = chat.messages.flatMap((it) => it.parts).filter((it) => it.type === 'text');
    return {
      text: parts.map(({ text }) => text).join('\n'),
      isBusy: isBusy(chat.status) || chat.loading,
      hasWarning: chat.error !== undefined || chat.messages.some(isMarked),
      send: chat.sendMessage,
      regenerate: chat.regenerate,
    };
  });
}
