import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport, type UIMessage } from 'ai';
import { API, isBusy, mount, THREAD, tell } from './app.ts';

export async function start(): Promise<void> {
  // The guide's page gets these as it is rendered on the server, and fails if that does.
  const stored: UIMessage[] | undefined = await fetch(`${API}/${THREAD}/messages`).then(
    (response) => response.json(),
    tell,
  );
  const transport = new DefaultChatTransport({
    api: API,
    prepareSendMessagesRequest: ({ id, messages }) => ({ body: { id, message: messages.at(-1) } }),
  });
  mount(() => {
    const chat = useChat({ id: THREAD, messages: stored, transport, resume: true, onError: tell });
    const parts = chat.messages.flatMap((it) => it.parts).filter((it) => it.type === 'text');
    const isLeftOpen = !isBusy(chat.status) && parts.some(({ state }) => state === 'streaming');
    return {
      text: parts.map(({ text }) => text).join('\n'),
      isBusy: isBusy(chat.status),
      hasWarning: chat.error !== undefined || isLeftOpen,
      send: (text) => chat.sendMessage({ text }),
      regenerate: chat.regenerate,
    };
  });
}
