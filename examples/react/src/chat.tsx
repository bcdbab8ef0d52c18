import { memo } from 'react';
import type { ChatThread, Message } from 'replykeep';
import { MessageNotice, useChat, VersionPicker } from 'replykeep/react';
import { client } from './client';

export function Chat({ id }: { id: string }) {
  const { messages, error, sendMessage } = useChat({ client, id });
  const chat = client.thread(id);

  function send(form: FormData) {
    sendMessage({ text: String(form.get('text')) });
  }

  return (
    <>
      <ul>
        {messages.map((message) => (
          <Line key={message.id} message={message} chat={chat} />
        ))}
      </ul>
      <p role="alert">{error?.message}</p>
      <form action={send}>
        <input name="text" aria-label="Message" required /> <button type="submit">Send</button>
      </form>
    </>
  );
}

// A message is the same object until it changes, so a delta renders only its own line.
const Line = memo(({ message, chat }: { message: Message; chat: ChatThread }) => {
  const { role, parts, save } = message;
  return (
    <li>
      {role}: {parts.map((part) => part.type === 'text' && part.text)} ({save.state}){' '}
      <MessageNotice message={message} chat={chat} />
      <VersionPicker message={message} chat={chat} />
    </li>
  );
});
