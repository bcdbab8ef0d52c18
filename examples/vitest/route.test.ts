import { createChatClient, httpBackend } from 'replykeep';
import { expect, onTestFinished, test } from 'vitest';

const CHUNKS = [
  { type: 'start', messageId: 'reply' },
  { type: 'text-start', id: 'text' },
  { type: 'text-delta', id: 'text', delta: 'Start with email.' },
  { type: 'text-end', id: 'text' },
  { type: 'finish' },
];

async function chatRoute() {
  const body = CHUNKS.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('');
  return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
}

test('a function can stand in for the chat route', async () => {
  const client = createChatClient({ account: false, backend: httpBackend({ fetch: chatRoute }) });
  onTestFinished(() => client.dispose());
  const chat = client.thread('t1');

  await chat.sendMessage({ text: 'Plan my day' });

  await expect
    .poll(() => chat.getSnapshot().messages[1])
    .toMatchObject({ parts: [{ text: 'Start with email.' }], save: { state: 'confirmed' } });
});
