'use client';

import { useChat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { useEffect, useState } from 'react';
import { Bubble } from '../../components/bubble';
import { Composer } from '../../components/composer';
import { Menu } from '../../components/menu';
import { explain, fetchOrThrow } from '../../lib/errors';
import { deleteChat, fetchHistory } from '../../lib/history';
import type { ChatMessage } from '../../lib/types';
import { cutChat, signOut } from '../../server/actions';

export function Chat({ id, user }: { id: string; user: string }) {
  const [model, setModel] = useState('quick');
  const [notice, setNotice] = useState('');
  const { messages, status, sendMessage, setMessages, regenerate, stop } = useChat<ChatMessage>({
    id,
    transport: new DefaultChatTransport({
      fetch: fetchOrThrow,
      prepareSendMessagesRequest: ({ id, messages, body }) => ({
        body: { id, message: messages.at(-1), model, ...body },
      }),
    }),
    generateId: () => crypto.randomUUID(),
    onError: (error) => setNotice(explain(error)),
  });

  useEffect(() => {
    fetchHistory(id).then(setMessages, (error) => setNotice(explain(error)));
  }, [id, setMessages]);

  function send(text: string) {
    setNotice('');
    sendMessage({ text });
  }

  async function edit(text: string) {
    const prompt = messages.filter(({ role }) => role === 'user').at(-1);
    if (!prompt) return;
    await cutChat(prompt.id);
    const earlier = messages.slice(0, messages.indexOf(prompt));
    setMessages([...earlier, { ...prompt, parts: [{ type: 'text', text }] }]);
    await regenerate();
  }

  async function remove() {
    await deleteChat(id);
    location.assign('/');
  }

  async function leave() {
    await signOut();
    location.assign('/');
  }

  return (
    <main>
      <Menu user={user} onStop={stop} onDelete={remove} onLeave={leave} />
      {messages.map((message) => (
        <article key={message.id}>
          <Bubble message={message} />
        </article>
      ))}
      <output>{notice}</output>
      <Composer status={status} model={model} onModel={setModel} onSend={send} onEdit={edit} />
    </main>
  );
}
