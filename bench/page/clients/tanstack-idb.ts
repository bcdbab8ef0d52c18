import { ChatClient, fetchServerSentEvents, indexedDBPersistence } from '@tanstack/ai-client';
import { API, type Client, until } from '../client.ts';
import { storageIdle } from '../storage.ts';
import { openChat, textOf } from './tanstack.ts';

const database = indexedDBPersistence();

export const client: Client = {
  dialect: 'ag-ui',
  async open(opening) {
    const chat = openChat(opening, database);
    return {
      ...chat,
      async stored() {
        // Its first transaction may still be waiting for the database to open.
        await database.getItem('none');
        await storageIdle();
      },
      send: (text) => chat.send(text).then(storageIdle),
    };
  },
  async reopen(threadId, length) {
    const connection = fetchServerSentEvents(API);
    const chat = new ChatClient({ threadId, connection, persistence: database });
    chat.attach();
    const count = (): number => chat.getSnapshot().messages.length;
    await until({ subscribe: chat.subscribeSnapshot }, () => count() >= length);
    return () => chat.getSnapshot().messages.map(textOf);
  },
};
