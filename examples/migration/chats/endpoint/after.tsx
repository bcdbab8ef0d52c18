'use client';

import { useState } from 'react';
import { createChatClient, httpBackend } from 'replykeep';
import { useChat } from 'replykeep/react';
import { Bubble } from '../../components/bubble';
import { Composer } from '../../components/composer';
import { explain, fetchOrThrow } from '../../lib/errors';
import { fetchHistory } from '../../lib/history';
import type { ChatMessage } from '../../lib/types';
import { cutChat } from '../../server/actions';

const backend = httpBackend({
  loadMessages: ({ threadId }) => fetchHistory(threadId),
  truncate: ({ messageId }) => cutChat(messageId),
  fetch: fetchOrThrow,
  prepareSendMessagesRequest: ({ id, messages, body }) => ({
    body: { id, message: messages.at(-1), ...body },
  }),
});
const client = createChatClient({ account: false, backend });

export function Chat({ id }: { id: string }) {
  const [model, setModel] = useState('quick');
  const [notice, setNotice] = useState('');
  const { messages, status, sendMessage } = useChat<ChatMessage>({
    id,
    client,
    body: { model },
    onError: (error) => setNotice(explain(error.cause)),
  });

  function send(text: string) {
    setNotice('');
    sendMessage({ text });
  }

  async function edit(text: string) {
    const prompt = messages.filter(({ role }) => role === 'user').at(-1);
    if (!prompt) return;
    await sendMessage({ messageId: prompt.id, text });
  }

  return (
    <main>
      {messages.map((message) => (
        <article key={message.id}>
          <Bubble message={message} />
          {message.save.state === 'unsaved' && <mark>Not saved</mark>}
        </article>
      ))}
      <output>{notice}</output>
      <Composer status={status} model={model} onModel={setModel} onSend={send} onEdit={edit} />
    </main>
  );
}
