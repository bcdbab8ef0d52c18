// Routes that stream plain text. The response of the first test is the real AI SDK's.

import { createTextStreamResponse } from 'ai';
import { expect, test } from 'vitest';
import { chatError, saved, texts } from './support/client.ts';
import { openBody, scripted } from './support/script.ts';

function streaming(options = {}) {
  const [opened, body] = [scripted({ format: 'text', ...options }), openBody()];
  opened.server.once('start', () => body.response);
  const shows = (text) => expect.poll(() => texts(opened.chat)[1]).toBe(text);
  return { ...opened, body, shows, turn: opened.chat.sendMessage('Hi') };
}

test("the body is the reply, and the request is the AI SDK's", async () => {
  const { server, chat, reply } = scripted({ format: 'text', savedBy: 'client' });
  const stream = ReadableStream.from(['data: One\n\n', '', ' two']);
  server.once('start', () => createTextStreamResponse({ stream }));

  await chat.sendMessage('Hi');

  expect(reply().outcome).toBe('complete');
  expect(reply().parts).toEqual([{ type: 'text', text: 'data: One\n\n two', state: 'done' }]);
  const messages = [{ role: 'user', parts: [{ type: 'text', text: 'Hi' }] }];
  expect(server.got('start')[0].body).toMatchObject({ id: 't1', messages });
  await saved(chat);
});

test('text shows as it comes, and a character may be split', async () => {
  const { body, shows, turn, reply } = streaming();
  const bytes = new TextEncoder().encode('A 🍋');
  body.write(bytes.slice(0, 4));
  await shows('A ');
  expect(reply().outcome).toBe('streaming');
  body.write(bytes.slice(4));
  body.close();
  await turn;
  await shows('A 🍋');
});

test('a body that breaks is interrupted, and keeps its text', async () => {
  const { body, shows, turn, reply } = streaming();
  body.write('Half');
  await shows('Half');
  body.break();
  await turn;
  expect(reply()).toMatchObject({ outcome: 'interrupted', parts: [{ text: 'Half' }] });
});

test('a resumed body repeats nothing', async () => {
  const { server, body, shows, turn, reply } = streaming();
  body.write('One, ');
  await shows('One, ');
  server.once('resume', () => new Response('One, two'));
  body.break();
  await turn;
  expect(reply()).toMatchObject({ outcome: 'complete', parts: [{ text: 'One, two' }] });
});

test('a stop hangs up, and does not make the reply whole', async () => {
  const { chat, body, shows, reply } = streaming();
  body.write('Half');
  await shows('Half');
  await chat.stop();
  await body.cancelled;
  expect(reply().outcome).toBe('stopped');
});

test('an AI SDK 4 data stream is not taken for text', async () => {
  const { server, chat } = scripted({ format: 'text' });
  const headers = { 'x-vercel-ai-data-stream': 'v1' };
  server.once('start', () => new Response('0:"Hello"\n', { headers }));
  await chat.sendMessage('Hi');
  expect(chat.getSnapshot().error).toEqual(chatError('invalid-response', 'AI SDK 4 data stream'));
  expect(texts(chat)).toEqual(['Hi']);
});

test.each([
  ['Hello there', "Set the option `format: 'text'`"],
  ['f:{"messageId":"m"}\n0:"Hello"\n', 'AI SDK 4 data stream'],
  ['0:"Hello"\n', 'AI SDK 4 data stream'],
  ['{"reply":"Hello"}', 'not an event stream. It begins: {"reply"'],
])('another format says what %j is', async (body, words) => {
  const { server, chat } = scripted();
  server.once('start', () => new Response(body));
  await chat.sendMessage('Hi');
  expect(chat.getSnapshot().error).toEqual(chatError('invalid-response', words));
});
