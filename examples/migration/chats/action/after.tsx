'use client';

import { useState } from 'react';
import { createChatClient, httpBackend } from 'replykeep';
import { MessageNotice, useChat } from 'replykeep/react';
import { Bubble } from '../../components/bubble';
import { Composer } from '../../components/composer';
import { explain, fetchOrThrow } from '../../lib/errors';
import type { ChatMessage } from '../../lib/types';
import { loadChat } from '../../server/actions';

const backend = httpBackend({
  loadMessages: ({ threadId }) => loadChat(threadId),
  api: '/api/chat',
  fetch: fetchOrThrow,
  prepareSendMessagesRequest: ({ id, messages, body }) => ({
    body: { id, message: messages.at(-1), ...body },
  }),
});
const client = createChatClient({ account: false, backend });

export function Chat({ id, history }: { id: string; history?: ChatMessage[] }) {
  const [model, setModel] = useState('quick');
  const [notice, setNotice] = useState('');
  const { messages, status, sendMessage } = useChat<ChatMessage>({
    id,
    messages: history,
    client,
    onError: (error) => setNotice(explain(error.cause)),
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
          <MessageNotice message={message} chat={client.thread(id)} />
        </article>
      ))}
      <output>{notice}</output>
      <Composer status={status} model={model} onModel={setModel} onSend={send} />
    </main>
  );
}
