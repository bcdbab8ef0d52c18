import { ChatClient, fetchServerSentEvents, indexedDBPersistence } from '@tanstack/ai-client';
import { API, type Client, until } from '../client.ts';
import { openChat } from './tanstack.ts';

const database = indexedDBPersistence();

export const client: Client = {
  dialect: 'ag-ui',
  async open(opening) {
    let last: unknown;
    const chat = openChat(opening, {
      ...database,
      getItem: (id) => (last = database.getItem(id)),
      setItem: (id, state) => (last = database.setItem(id, state)),
    });
    // The client does not say when its queue of writes is empty. Each starts as the last one ends.
    const stored = async (): Promise<void> => {
      for (let awaited: unknown; awaited !== last; ) {
        awaited = last;
        await awaited;
        await scheduler.yield();
      }
    };
    await stored();
    return { ...chat, send: (text) => chat.send(text).then(stored) };
  },
  async reopen(threadId) {
    const connection = fetchServerSentEvents(API);
    const chat = new ChatClient({ threadId, connection, persistence: database });
    chat.attach();
    const count = (): number => chat.getSnapshot().messages.length;
    await until({ subscribe: chat.subscribeSnapshot }, () => count() > 0);
    return count();
  },
};
