import { fireEvent, render, screen } from '@testing-library/react';
import { type ChatClient, createChatClient } from 'replykeep';
import { useChat } from 'replykeep/react';
import { memoryBackend } from 'replykeep/testing';
import { expect, onTestFinished, test } from 'vitest';

function Planner({ client }: { client: ChatClient }) {
  const { messages, sendMessage } = useChat({ client, id: 't1' });
  return (
    <>
      {messages.map(({ id, parts, save }) => (
        <p key={id}>
          {parts.map((part) => part.type === 'text' && part.text)} ({save.state})
        </p>
      ))}
      <button type="button" onClick={() => sendMessage({ text: 'Plan my day' })}>
        Plan
      </button>
    </>
  );
}

test('a component shows the reply, and that it is saved', async () => {
  const client = createChatClient({
    account: false,
    backend: memoryBackend({ replies: ['Start with email.'] }),
  });
  onTestFinished(() => client.dispose());
  await client.ready;
  render(<Planner client={client} />);

  fireEvent.click(screen.getByRole('button'));

  await expect.poll(() => document.body.textContent).toContain('Start with email. (confirmed)');
});
