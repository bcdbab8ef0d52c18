import { expect, test } from './harness.ts';
import { findBreaches } from './harness-watch.ts';

const prompt = { id: 'p', role: 'user', text: 'Hi' };
const reply = { id: 'r', serverId: '7', role: 'assistant', text: 'Hello there' };
const kinds = (after) => findBreaches([prompt, reply], after).map(({ kind }) => kind);

test('the watch sees a message vanish, shrink or double', () => {
  expect(kinds([prompt])).toEqual(['vanished']);
  expect(kinds([prompt, { ...reply, text: 'Hello' }])).toEqual(['shrank']);
  expect(kinds([prompt, reply, { ...reply, id: 'r2', serverId: '8' }])).toEqual(['doubled']);
  expect(kinds([prompt, reply, { ...reply, id: 'r2', text: 'Bye' }])).toEqual(['doubled']);
});

test('the watch lets wording repeat in a later turn', () => {
  const again = [
    { ...prompt, id: 'p2' },
    { ...reply, id: 'r2', serverId: '9' },
  ];
  expect(kinds([prompt, reply, ...again])).toEqual([]);
});

test('the harness records snapshots on both sides of a reload', async ({ app, site }) => {
  await app.start('replykeep', 'httpBackend', { api: `${site.url}/no-chat-here` });
  const chat = await app.open('t1');
  await chat.send('Hi');
  await chat.reaches({ status: 'error', messages: [{ text: 'Hi', save: { onDevice: true } }] });

  await app.reload();

  await chat.shows(['Hi']);
  expect(new Set(app.history.map(({ life }) => life)).size).toBe(2);
});
