import { type UseChatHelpers, useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import type { Message } from 'replykeep';
import { asChat, transportBackend } from 'replykeep/ai-sdk';
import { type AppMessage, client, history, typedClient } from './app.js';

transportBackend(new DefaultChatTransport<AppMessage>(), { loadMessages: async () => history });
// @ts-expect-error: the transport has its own.
transportBackend(new DefaultChatTransport(), { api: '/api/chat' });

export function useTheStockHookWithItsOwnTypes() {
  const chat = useChat<AppMessage>({ chat: asChat(client.thread('t1')) });
  chat satisfies UseChatHelpers<AppMessage>;
  chat.setMessages(history);
  useChat({ chat: asChat<AppMessage>(typedClient.thread('t1')) }).messages satisfies AppMessage[];
  return chat.messages.map((message) => (message as Message<AppMessage>).save.state);
}
