// A user's first chat, on the built package. Nothing is disposed, and the server is a double.

import { createChatClient, httpBackend } from '../../../../dist/index.js';

const chunks = [
  { type: 'text-start', id: 'text' },
  { type: 'text-delta', id: 'text', delta: 'Hello' },
  { type: 'finish' },
];

async function fetch() {
  const body = chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('');
  return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
}

export async function chat() {
  const client = createChatClient({ account: false, backend: httpBackend({ fetch }) });
  const events = [];
  client.on('*', ({ type, error }) => events.push(`${type}: ${error?.message}`));
  const thread = client.thread('t1');
  const lines = () =>
    thread.getSnapshot().messages.map(({ parts, save }) => `${parts[0].text} ${save.state}`);
  await thread.sendMessage('Hi');
  await new Promise((resolve) => {
    const look = () => lines().some((line) => line.endsWith('pending')) || resolve();
    thread.subscribe(look);
    look();
  });
  return { lines: lines(), events };
}

export const expected = { lines: ['Hi confirmed', 'Hello confirmed'], events: [] };
