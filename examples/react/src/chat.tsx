import { memo } from 'react';
import type { Message } from 'replykeep';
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
        {messages.map((message) => (
          <Line key={message.id} message={message} retry={retry} />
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
const Line = memo(({ message, retry }: { message: Message; retry: (id: string) => void }) => {
  const { id, role, parts, save } = message;
  return (
    <li>
      {role}: {parts.map((part) => part.type === 'text' && part.text)} ({save.state})
      {save.state === 'unsaved' && (
        <button type="button" onClick={() => retry(id)}>
          Retry
        </button>
      )}
    </li>
  );
});
