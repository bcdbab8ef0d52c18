'use client';

import { useChat } from 'replykeep/react';
import { client } from './client';

export function Chat({ id }: { id: string }) {
  const { messages, error, sendMessage, retry } = useChat({ client, id });

  function send(form: FormData) {
    sendMessage({ text: String(form.get('text')) });
  }

  return (
    <>
      <ul>
        {messages.map(({ id, role, parts, save }) => (
          <li key={id}>
            {role}: {parts.map((part) => part.type === 'text' && part.text)} ({save.state})
            {save.state === 'unsaved' && (
              <button type="button" onClick={() => retry(id)}>
                Retry
              </button>
            )}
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
