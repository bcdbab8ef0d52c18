// A chat on the AI SDK's own hook and transport, whichever version they are.

import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { createChatClient } from 'replykeep';
import { asChat, transportBackend } from 'replykeep/ai-sdk';

const loadMessages = () => fetch('/rows');
const backend = transportBackend(new DefaultChatTransport(), { loadMessages });
const settings = { absentSpanMs: 150, backoffMinMs: 20 };
const client = createChatClient({ account: false, backend, settings, wasm: '/replykeep.wasm' });

function Chat() {
  const chat = asChat(client.thread('t1'));
  const { messages, status, error, sendMessage, setMessages, regenerate, clearError } = useChat({
    chat,
    resume: true,
    experimental_throttle: 20,
  });
  function edit() {
    setMessages(([prompt]) => [{ ...prompt, parts: [{ type: 'text', text: 'Edited' }] }]);
    regenerate();
  }
  return (
    <main>
      {messages.map(({ id, parts, save }) => (
        <p key={id}>
          {parts.map((part) => part.text)} ({save.state}
          {save.onDevice && ', kept'})
        </p>
      ))}
      <output>{[status, error?.code].join(' ')}</output>
      <input type="button" value="Send" onClick={() => sendMessage({ text: 'Hi' })} />
      <input type="button" value="Edit" onClick={edit} />
      <input type="button" value="Clear" onClick={clearError} />
    </main>
  );
}

createRoot(document.body.firstElementChild).render(
  <StrictMode>
    <Chat />
  </StrictMode>,
);
