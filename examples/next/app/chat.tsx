'use client';

import { MessageNotice, useChat, VersionPicker } from 'replykeep/react';
import { client } from './client';

export function Chat({ id }: { id: string }) {
  const chat = useChat({ client, id });
  const { messages, error, sendMessage } = chat;

  function send(form: FormData) {
    sendMessage({ text: String(form.get('text')) });
  }

  return (
    <>
      <ul>
        {messages.map((message) => (
          <li key={message.id}>
            {message.role}: {message.parts.map((part) => part.type === 'text' && part.text)} (
            {message.save.state}) <MessageNotice message={message} chat={chat} />
            <VersionPicker message={message} chat={chat} />
          </li>
        ))}
      </ul>
      <p role="alert">{error?.message}</p>
      <form action={send}>
        <input name="text" aria-label="Message" required /> <button type="submit">Send</button>
      </form>
    </>
  );
}
