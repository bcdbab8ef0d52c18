import { Chat } from '@ai-sdk/react';
import { DefaultChatTransport, type UIMessage } from 'ai';
import { API, type Client, toRow } from '../client.ts';

function toList(file: File): FileList {
  const transfer = new DataTransfer();
  transfer.items.add(file);
  return transfer.files;
}

/** The store behind `useChat`, subscribed to as that hook does. */
export const client: Client = {
  dialect: 'ai-sdk',
  async open({ id, history, fetch, show }) {
    const transport = new DefaultChatTransport({
      api: API,
      fetch,
      prepareSendMessagesRequest: ({ messages }) => ({ body: { id, message: messages.at(-1) } }),
    });
    const messages: UIMessage[] = history.map(toRow);
    const chat = new Chat({ id, messages, transport, onError: (error) => reportError(error) });
    const release = chat['~registerMessagesCallback'](() => {
      const part = chat.messages.at(-1)?.parts.at(-1);
      show(part?.type === 'text' ? part.text : '');
    });
    return {
      send: (text, file) => chat.sendMessage({ text, files: file && toList(file) }),
      count: () => chat.messages.length,
      release,
    };
  },
};
