// How setbacks and recoveries reach a listener. tests/rust/scenarios/events.rs has each cause.

import { expect, test, vi } from 'vitest';
import { memoryBackend } from '../../../js/tools/testing/index.ts';
import { chatError, open, openHttp, saved } from './support/client.ts';
import { eventStream, opening, wholeReply } from './support/server.ts';

test('a cut stream is a setback and then a recovery, and neither is an error', async () => {
  const onError = vi.fn();
  const { chat, server, events } = openHttp({}, { onError });
  server.once('start', () => eventStream(opening('r1', 'Half')));
  const resumes = [
    new Response('Busy', { status: 503 }),
    eventStream(wholeReply('r1', 'Half more')),
  ];
  server.answers.resume = () => resumes.shift();

  await chat.sendMessage('Hi');

  const reply = { subject: 'reply', threadId: 't1', messageId: 'r1' };
  await expect
    .poll(() => events)
    .toStrictEqual([
      { type: 'setback', ...reply, error: chatError('interrupted') },
      { type: 'setback', ...reply, error: expect.objectContaining({ status: 503, body: 'Busy' }) },
      { type: 'recovered', ...reply },
    ]);
  expect(onError).not.toHaveBeenCalled();
});

test('renewed credentials concern no one thread', async () => {
  const { chat, server, events } = openHttp({}, { renewAuth() {} });
  server.once('start', () => new Response('Expired', { status: 401 }));

  await chat.sendMessage('Hi');

  expect(events).toStrictEqual([
    { type: 'setback', subject: 'auth', error: expect.objectContaining({ status: 401 }) },
    { type: 'recovered', subject: 'auth' },
  ]);
});

test('what renewAuth throws is not lost', async () => {
  const cause = new Error('The refresh token is gone');
  const { chat, server, events } = openHttp({}, { renewAuth: () => Promise.reject(cause) });
  server.once('start', () => new Response('Expired', { status: 401 }));

  await chat.sendMessage('Hi');

  await expect.poll(() => events.map(({ type }) => type)).toEqual(['setback', 'setback', 'error']);
  expect(events[1]).toMatchObject({ subject: 'auth', error: { code: 'auth', cause } });
});

test('disposing of a client is no outage', async () => {
  const { client, chat, events } = open(memoryBackend());
  await chat.sendMessage('Hi');
  await saved(chat);

  client.dispose();
  await client.logout();

  await expect.poll(() => events).toEqual([{ type: 'logout' }]);
});
