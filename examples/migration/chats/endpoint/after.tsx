'use client';

import { useChat } from '@ai-sdk/react';
import { useState } from 'react';
import { httpBackend } from 'replykeep';
import { asChat } from 'replykeep/ai-sdk';
import { ChatProvider, MessageNotice, useChatClient, VersionPicker } from 'replykeep/react';
import { Bubble } from '../../components/bubble';
import { Composer } from '../../components/composer';
import { Menu } from '../../components/menu';
import { explain, fetchOrThrow } from '../../lib/errors';
import { deleteChat, fetchHistory } from '../../lib/history';
import type { ChatMessage } from '../../lib/types';
import { cutChat, signOut } from '../../server/actions';

const backend = httpBackend({
  loadMessages: ({ threadId }) => fetchHistory(threadId),
  fetch: fetchOrThrow,
  prepareSendMessagesRequest: ({ id, messages, body }) => ({
    body: { id, message: messages.at(-1), ...body },
  }),
});

export const Chat = (props: { id: string; user: string }) => (
  <ChatProvider account={props.user} backend={backend}>
    <Conversation {...props} />
  </ChatProvider>
);

function Conversation({ id, user }: { id: string; user: string }) {
  const [model, setModel] = useState('quick');
  const [notice, setNotice] = useState('');
  const client = useChatClient();
  const thread = client.thread(id, {
    body: { model },
    onError: (error) => setNotice(explain(error.cause)),
  });
  const { messages, status, sendMessage, setMessages, regenerate, stop } = useChat<ChatMessage>({
    chat: asChat(thread),
  });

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
    await client.forget(id);
    location.assign('/');
  }

  async function leave() {
    await client.logout();
    await signOut();
    location.assign('/');
  }

  return (
    <main>
      <Menu user={user} onStop={stop} onDelete={remove} onLeave={leave} />
      {messages.map((message) => (
        <article key={message.id}>
          <Bubble message={message} />
          <MessageNotice message={message} chat={thread} />
          <VersionPicker message={message} chat={thread} />
        </article>
      ))}
      <output>{notice}</output>
      <Composer status={status} model={model} onModel={setModel} onSend={send} onEdit={edit} />
    </main>
  );
}
