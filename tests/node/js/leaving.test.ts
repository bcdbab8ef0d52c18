import { describe, expect, test } from 'vitest';
import { openHttp, row, saved } from './support/client.ts';

describe('before the WebAssembly has loaded', () => {
  test.for([
    ['deleteThread', ({ client }) => client.deleteThread('t1')],
    ['forget', ({ client }) => client.forget('t1')],
    ['discard', ({ chat }) => chat.discard('r1')],
    ['importThread', ({ client }) => client.importThread('t2', [row('u', 'user', 'Imported')])],
    ['an edit', ({ chat }) => chat.sendMessage({ messageId: 'u1', text: 'Edited' })],
  ])('leaving is unsafe while %s waits', async ([, act]) => {
    const first = openHttp();
    await first.chat.sendMessage({ id: 'u1', text: 'Hi' });
    await saved(first.chat);
    first.client.dispose();
    const next = openHttp();
    expect(next.client.isSafeToLeave()).toBe(true);

    const done = act(next);

    expect(next.client.isSafeToLeave()).toBe(false);
    await done;
    await expect.poll(next.client.isSafeToLeave).toBe(true);
  });

  test('a read, or a change to a temporary thread, is no reason to stay', () => {
    const { client, chat } = openHttp();

    chat.subscribe(() => {});
    chat.refetch();
    client.thread('t2', { temporary: true }).sendMessage('Hi');

    expect(client.isSafeToLeave()).toBe(true);
  });
});
