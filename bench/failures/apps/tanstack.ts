import { fetchServerSentEvents, indexedDBPersistence, useChat } from '@tanstack/ai-react';
import { API, isBusy, mount, THREAD, tell } from './app.ts';

export function start(keptBy: 'server' | 'device'): void {
  const connection = fetchServerSentEvents(API, { reconnect: { budgetMs: 60_000 } });
  const keeping =
    keptBy === 'server'
      ? { persistence: true as const, history: { pageSize: 50 } }
      : { persistence: indexedDBPersistence() };
  mount(() => {
    const chat = useChat({ threadId: THREAD, connection, onError: tell, ...keeping });
    const parts = chat.messages.flatMap((it) => it.parts).filter((it) => it.type === 'text');
    return {
      text: parts.map(({ content }) => content).join('\n'),
      isBusy: isBusy(chat.status) || chat.isHydrating,
      hasWarning: chat.error !== undefined,
      send: chat.sendMessage,
      regenerate: chat.reload,
    };
  });
}
