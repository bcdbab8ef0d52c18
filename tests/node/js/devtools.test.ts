// The inspector's record and report, with no page. The server is a double.

import { expect, onTestFinished, test } from 'vitest';
import { ChatError, createChatClient } from '../../../js/index.ts';
import { mountDevtools } from '../../../js/tools/devtools/index.ts';
import { memoryBackend } from '../../../js/tools/testing/index.ts';
import { chatError, open, openHttp, saved, states, thrownBy } from './support/client.ts';
import { eventStream, opening, wholeReply } from './support/server.ts';

function mount(client) {
  const devtools = mountDevtools(client);
  onTestFinished(devtools.unmount);
  return { ...devtools, read: () => JSON.parse(devtools.report()) };
}

const stepsOf = ({ steps }) => steps.map(({ step }) => step);

test('a reply goes from its stream through a write to its confirmation', async () => {
  const backend = memoryBackend({ replies: ['One two'] });
  const { client, chat } = open(backend);
  const { read } = mount(client);
  backend.hold(1);
  chat.sendMessage('Hi');
  await expect
    .poll(() => read().outbox)
    .toEqual([{ thread: 1, message: 2, step: 'streaming', failures: 0 }]);

  backend.release();
  await saved(chat);

  const { messages, outbox } = read();
  expect(stepsOf(messages[1]).filter((step) => step !== 'preview')).toEqual([
    'streaming',
    'writing',
    'looking',
    'confirmed',
  ]);
  expect(messages[1]).toMatchObject({ role: 'assistant', save: 'confirmed', onDevice: true });
  expect(outbox).toEqual([]);
});

test('the next retry is the one that the server asked for', async () => {
  const { client, chat, server } = openHttp({ savedBy: 'client' });
  const { read } = mount(client);
  const headers = { 'retry-after': '600' };
  server.once('save', () => new Response('Busy', { status: 503, headers }));

  chat.sendMessage('Hi');

  await expect.poll(() => read().outbox[0]).toMatchObject({ message: 1, step: 'due', failures: 1 });
  expect(read().outbox[0].dueInMs).toBeGreaterThan(550_000);
  expect(read().outbox[0].dueInMs).toBeLessThanOrEqual(600_000);
});

test('no secret reaches the report, wherever it was planted', async () => {
  const secret = (place) => `SECRET-${place}`;
  const { client, server, events } = openHttp(
    {
      api: `/api/${secret('path')}?key=${secret('query')}`,
      savedBy: 'client',
      headers: { authorization: secret('header') },
      body: { key: secret('body') },
    },
    {
      account: secret('account'),
      settings: { maxAttempts: 2 },
      renewAuth: () => Promise.reject(new Error(secret('renewal'))),
    },
  );
  const { read, report } = mount(client);
  const chat = client.thread(secret('thread'));
  const tool = { toolCallId: secret('call'), toolName: secret('tool') };
  const parts = [
    { type: `data-${secret('type')}`, data: secret('data') },
    { type: 'tool-input-available', ...tool, input: { [secret('key')]: secret('input') } },
    { type: 'tool-output-available', ...tool, output: secret('output') },
    { type: 'source-url', sourceId: secret('source'), url: `/${secret('link')}` },
  ];
  const file = { filename: secret('filename'), url: `data:,${secret('file')}` };
  const files = [{ type: 'file', mediaType: `text/${secret('media')}`, ...file }];
  const [start, ...rest] = wholeReply(secret('reply-id'), secret('reply'));
  const answer = (status) => () =>
    new Response(secret('answer'), { status, statusText: secret('status') });
  server.once('start', () => eventStream([start, ...parts, ...rest]));
  server.answers.save = answer(503);
  const prompt = { id: secret('id'), text: secret('text'), metadata: secret('metadata'), files };
  await chat.sendMessage(prompt, { headers: { cookie: secret('cookie') } });
  await chat.setTitle(secret('title'));
  await expect.poll(() => states(chat)).toEqual(['unsaved', 'unsaved']);
  const failure = { type: 'error', errorText: secret('generation') };
  server.once('start', () => eventStream([...opening('r2', secret('half')), failure]));
  await chat.sendMessage(secret('second'));
  server.once('start', answer(401));
  await chat.sendMessage(secret('third'));
  const details = { status: secret('status'), body: secret('body') };
  server.once('start', () => Promise.reject(new ChatError('permanent', secret('own'), details)));
  await chat.sendMessage(secret('fourth'));
  await chat.retry(secret('argument'));

  const heard = events.map(({ error }) => error?.message).join();
  for (const place of ['path', 'answer', 'generation', 'renewal', 'own', 'argument']) {
    expect(heard).toContain(secret(place));
  }
  const shown = JSON.stringify(await client.exportThread(secret('thread')));
  for (const place of ['text', 'reply', 'input', 'output', 'filename', 'file', 'link', 'title']) {
    expect(shown).toContain(`${secret(place)}"`);
  }
  expect(read().events).toHaveLength(events.length);
  expect(read().events).toContainEqual(
    expect.objectContaining({ type: 'unsaved', error: { code: 'transient', status: 503 } }),
  );
  expect(read().messages).toHaveLength(6);
  expect(report()).not.toMatch(/secret/i);
});

test('a client that fails to start is reported, with no code but our own', async () => {
  const connect = () => {
    throw new ChatError('SECRET-code', 'SECRET-message');
  };
  const client = createChatClient({
    account: false,
    backend: { ...memoryBackend(), name: 'SECRET-name', connect },
  });
  const { read, report } = mount(client);

  await expect(client.ready).rejects.toThrow('SECRET');

  expect(read()).toMatchObject({ stopped: {}, events: [{ type: 'error' }] });
  expect(report()).not.toMatch(/secret/i);
});

test('a logout leaves nothing of the account, and unmounting ends the record', async () => {
  const [first, second] = ['ann', 'bob'].map((account) => open(memoryBackend(), { account }));
  const [kept, unmounted] = [mount(first.client), mount(second.client)];
  unmounted.unmount();
  for (const { chat } of [first, second]) await chat.sendMessage('Hi').then(() => chat.retry('x'));
  expect([kept.read().messages.length, kept.read().events.length]).toEqual([2, 1]);

  await first.client.logout();

  await expect
    .poll(kept.read)
    .toMatchObject({ messages: [], outbox: [], events: [{ type: 'logout' }] });
  expect(unmounted.read()).toMatchObject({ messages: [], events: [] });
});

test('what is not a client, or not an option, is refused', () => {
  const { client, chat } = open(memoryBackend());

  for (const given of [undefined, chat]) {
    expect(thrownBy(() => mountDevtools(given))).toEqual(chatError('invalid-argument', 'a client'));
  }
  expect(thrownBy(() => mountDevtools(client, { opened: true }))).toEqual(
    chatError('invalid-option', 'opened'),
  );
});
