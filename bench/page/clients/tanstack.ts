import {
  ChatClient,
  type ChatClientPersistence,
  fetchServerSentEvents,
  type UIMessage,
} from '@tanstack/ai-client';
import { API, type Chat, type Client, type Opening } from '../client.ts';

export function textOf(message?: { parts: readonly UIMessage['parts'][number][] }): string {
  const part = message?.parts.at(-1);
  return part?.type === 'text' ? part.content : '';
}

export function openChat(opening: Opening, persistence?: ChatClientPersistence): Chat {
  const { id, history, fetch, show } = opening;
  const http = fetchServerSentEvents(API, { fetchClient: fetch });
  const chat = new ChatClient({
    threadId: id,
    connection: { connect: (messages, ...rest) => http.connect(messages.slice(-1), ...rest) },
    initialMessages: history.map(({ id, role, text }) => ({
      id,
      role,
      parts: [{ type: 'text', content: text }],
    })),
    persistence,
    onError: (error) => reportError(error),
  });
  chat.attach();
  const unsubscribe = chat.subscribeSnapshot(() =>
    show(textOf(chat.getSnapshot().messages.at(-1))),
  );
  return {
    send: async (text) => void (await chat.sendMessage(text)),
    count: () => chat.getSnapshot().messages.length,
    release() {
      unsubscribe();
      chat.dispose();
    },
  };
}

export const client: Client = { dialect: 'ag-ui', open: async (opening) => openChat(opening) };
