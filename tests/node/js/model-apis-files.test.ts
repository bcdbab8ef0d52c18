// Which files each model API gets, and in what form.

import { describe, expect, test } from 'vitest';
import { chatError, row } from './support/client.ts';
import { chatEvents, converse, file, PROMPT, requestFor } from './support/model-apis.ts';

const FORMATS = ['anthropic', 'openai-chat', 'openai-responses'];
const BINARY = [0, 255, 1];
const promptWith = (part) => ({ id: 'f', role: 'user', parts: [part] });
const linked = (filename, mediaType) => {
  return { type: 'file', filename, mediaType, url: `https://example.com/${filename}` };
};

async function sentAs(format, part) {
  const { messages, input } = await requestFor(format, [promptWith(part)]);
  return (messages ?? input)[0].content[0];
}

describe.each([
  ['a.json', 'application/json'],
  ['a.md', ''],
  ['a.rs', 'application/octet-stream'],
  ['a.ts', 'video/mp2t'],
  ['a.svg', 'image/svg+xml'],
  ['a.txt', 'text/plain'],
])('%s, typed "%s", goes as text with its name', (name, mediaType) => {
  const source = { type: 'text', media_type: 'text/plain', data: 'é' };
  test.each([
    ['anthropic', { type: 'document', source, title: name }],
    ['openai-chat', { type: 'text', text: `${name}:\né` }],
    ['openai-responses', { type: 'input_text', text: `${name}:\né` }],
  ])('%s', async (format, expected) => {
    expect(await sentAs(format, file(name, mediaType, 'é'))).toEqual(expected);
  });
});

test.each(FORMATS)('%s: an empty text file goes as its name', async (format) => {
  expect((await sentAs(format, file('a.txt', 'text/plain', ''))).text).toBe('a.txt:\n');
});

test.each([
  ['anthropic', 'document', file('a.pdf', 'application/pdf', '%PDF')],
  ['anthropic', 'document', linked('a.pdf', 'application/pdf')],
  ['anthropic', 'image', linked('a', 'image/*')],
  ['openai-chat', 'file', file('a.pdf', 'application/pdf', '%PDF')],
  ['openai-responses', 'input_file', file('a.pdf', 'application/pdf', '%PDF')],
  ['openai-responses', 'input_file', file('a.xls', 'application/vnd.ms-excel', BINARY)],
  ['openai-responses', 'input_file', linked('a.csv', 'text/csv')],
])('%s takes as %s: %j', async (format, type, part) => {
  expect((await sentAs(format, part)).type).toBe(type);
});

test.each([
  ['audio/mpeg', 'mp3'],
  ['audio/x-wav', 'wav'],
])('openai-chat takes %s as %s', async (mediaType, format) => {
  const { input_audio } = await sentAs('openai-chat', file('a', mediaType, BINARY));
  expect(input_audio.format).toBe(format);
});

test.each([
  ['anthropic', 'audio/mpeg', file('a.mp3', 'audio/mpeg', BINARY)],
  ['anthropic', 'image/heic', file('a.heic', 'image/heic', BINARY)],
  ['anthropic', 'text/csv by URL', linked('a.csv', 'text/csv')],
  ['anthropic', 'image/*', file('a', 'image/*', BINARY)],
  ['openai-chat', 'text/plain unless it is UTF-8', file('a.txt', 'text/plain', [255, 254, 104, 0])],
  ['openai-chat', 'audio/webm', file('a.webm', 'audio/webm', BINARY)],
  ['openai-chat', 'application/pdf by URL', linked('a.pdf', 'application/pdf')],
  ['openai-chat', 'application/zip', file('a.zip', 'application/zip', [255, 254])],
  ['openai-responses', 'video/mp4', file('a.mp4', 'video/mp4', BINARY)],
])('%s refuses %s', async (format, kind, part) => {
  const problem = `The file '${part.filename}' cannot be sent: this format does not take ${kind}.`;
  await expect(sentAs(format, part)).rejects.toEqual(chatError('permanent', problem));
});

test('a refused prompt is not posted, then or later', async () => {
  const { chat, send, requests } = converse('openai-chat', [chatEvents([{ content: 'Yes' }])]);
  await send({ text: 'See', files: [file('a.zip', 'application/zip', BINARY)] });
  expect([chat.getSnapshot().error, requests]).toEqual([chatError('permanent', 'a.zip'), []]);

  expect((await send('Hi')).outcome).toBe('complete');
  expect(requests[0].messages).toEqual([{ role: 'user', content: 'Hi' }]);
});

test.each(FORMATS)('%s: a file in an answered prompt fails no later one', async (format) => {
  const old = promptWith(file('a.zip', 'application/zip', BINARY));
  const { messages, input } = await requestFor(format, [old, row('r', 'assistant', 'Yes'), PROMPT]);
  expect((messages ?? input)[0].content[0].text).toContain("'a.zip' cannot be sent");
});
