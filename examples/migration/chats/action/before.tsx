'use client';

import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { useState } from 'react';
import { Bubble } from '../../components/bubble';
import { Composer } from '../../components/composer';
import { explain, fetchOrThrow } from '../../lib/errors';
import type { ChatMessage } from '../../lib/types';

const transport = new DefaultChatTransport({
  api: '/api/chat',
  fetch: fetchOrThrow,
  prepareSendMessagesRequest: ({ id, messages, body }) => ({
    body: { id, message: messages.at(-1), ...body },
  }),
});

export function Chat({ id, history }: { id: string; history?: ChatMessage[] }) {
  const [model, setModel] = useState('quick');
  const [notice, setNotice] = useState('');
  const { messages, status, sendMessage } = useChat<ChatMessage>({
    id,
    messages: history,
    transport,
    generateId: () => crypto.randomUUID(),
    onError: (error) => setNotice(explain(error)),
  });

  function send(text: string) {
    setNotice('');
    sendMessage({ text }, { body: { model } });
  }

  return (
    <main>
      {messages.map((message) => (
        <article key={message.id}>
          <Bubble message={message} />
        </article>
      ))}
      <output>{notice}</output>
      <Composer status={status} model={model} onModel={setModel} onSend={send} />
    </main>
  );
}
