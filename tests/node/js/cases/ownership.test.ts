// What the device holds belongs to one account and one backend, and a prompt to its tab.

import { describe, expect, test } from 'vitest';
import { createChatClient } from '../../../../js/index.ts';
import { SECOND, settle, until } from './support/clock.ts';
import { setOnLine } from './support/device.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { pause } from './support/wire.ts';

describe('an account', () => {
  test.each([
    ['left out', {}],
    ['undefined', { account: undefined }],
    ['null', { account: null }],
    ['empty', { account: '' }],
    ['true', { account: true }],
  ])('that is %s makes no client', (_, options) => {
    const create = () => createChatClient({ backend: fakeServer().backend(), ...options });
    const message = expect.stringContaining('account');
    expect(create).toThrow(expect.objectContaining({ code: 'invalid-option', message }));
  });

  test.each([
    ['ada', 'bob'],
    [0, 1],
    ['ada', false],
    [false, 'false'],
  ])('%j leaves nothing for %j to see or send', async (account, next) => {
    const server = fakeServer({ savedBy: 'device' });
    setOnLine(false);
    const fetch = () => Promise.reject(new TypeError('Failed to fetch'));
    const first = await openTab(server.backend({ fetch }), { account });
    await first.send('Private');
    await first.close();

    setOnLine(true);
    const second = await openTab(server.backend(), { account: next });
    second.client.threads.subscribe(() => {});
    await settle();
    expect(second.texts()).toEqual([]);
    expect(second.client.threads.getSnapshot().threads).toEqual([]);
    expect(server.posted()).toEqual([]);

    await openTab(server.backend(), { account });
    await settle();
    expect(server.posted()).toEqual([['Private']]);
  });
});

describe.each(EVERY_SAVED_BY)(
  'under %s, a thread that the device holds for another backend',
  (savedBy) => {
    const thread = 'main';

    test.each([
      ['is closed', (tab) => tab.close()],
      ['is still open', () => {}],
    ])('is refused with both names, if the first client %s', async (_, leave) => {
      const [sales, legal] = [fakeServer({ savedBy }), fakeServer({ savedBy })];
      const first = await openTab(sales.backend({ api: '/api/sales' }), { thread });
      await first.send('Private');
      await leave(first);

      const second = await openTab(legal.backend({ api: '/api/legal' }), { thread });
      expect(second.snapshots.flatMap(({ messages }) => messages)).toEqual([]);
      expect(second.snapshot().error?.message).toContain('/api/sales');
      expect(second.snapshot().error?.message).toContain('/api/legal');
      await second.send('Hello');
      expect([...legal.got('start'), ...legal.got('save')]).toEqual([]);
      expect(await second.exportedTexts().catch(() => [])).not.toContain('Private');

      const again = await first.reload();
      await settle();
      expect(again.texts()).toEqual(['Private', 'Reply 1']);
      expect(sales.posted()).toEqual([['Private']]);
    });

    test('opens for a route that has moved, and keeps its name', async () => {
      const server = fakeServer({ savedBy });
      const first = await openTab(server.backend({ api: '/api/old' }), { thread });
      await first.send('One');
      await first.close();
      const moved = await openTab(server.backend({ api: '/api/new', name: '/api/old' }), {
        thread,
      });
      await moved.send('Two');
      expect(moved.texts()).toEqual(['One', 'Reply 1', 'Two', 'Reply 2']);
    });
  },
);

test('a prompt that a second tab queued has its headers', async () => {
  const server = fakeServer({ replies: [['Half, ', pause(10 * SECOND), 'and whole.']] });
  const [first, second] = [await openTab(server.backend()), await openTab(server.backend())];
  first.chat.sendMessage('One', { headers: { 'x-tab': 'first' } });
  await until(() => second.message('Half, '));
  second.chat.sendMessage('Two', { headers: { 'x-tab': 'second' } });
  await until(() => second.message('Reply 2'));
  expect(server.got('start').map(({ headers }) => headers['x-tab'])).toEqual(['first', 'second']);
});
