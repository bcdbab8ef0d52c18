// A deletion ends a thread's pending work, and nothing that comes after it.

import { describe, expect, test } from 'vitest';
import { done, pass, SECOND, settle, sleep } from './support/clock.ts';
import { confirmed, conversation } from './support/messages.ts';
import { EVERY_SAVED_BY, fakeServer, pageOf, STORES } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { HANG, status } from './support/wire.ts';

describe.each(EVERY_SAVED_BY)('under %s, a prompt in a thread that was deleted', (savedBy) => {
  async function deleteAfterOneTurn(server) {
    const tab = await openTab(server.backend());
    await tab.send('One');
    await done(tab.client.deleteThread('t1'));
    return tab;
  }

  test.each([
    ['in the same page', (tab) => tab],
    ['after a reload', (tab) => tab.reload()],
  ])('begins it anew, %s', async (_, wait) => {
    const server = fakeServer({ savedBy });
    const first = await deleteAfterOneTurn(server);
    await settle();
    const tab = await wait(first);
    await tab.send('Again');
    expect(tab.texts()).toEqual(['Again', 'Reply 2']);
    expect(tab.states()).toEqual(confirmed(2));
    expect(server.posted().at(-1)).toEqual(['Again']);
    expect((await tab.reload()).texts()).toEqual(['Again', 'Reply 2']);
  });

  test('is kept while the deletion is still failing', async () => {
    const server = fakeServer({ savedBy });
    const end = Date.now() + 16 * 60 * SECOND;
    server.on.deleteThread = (request) =>
      Date.now() < end ? status(503) : server.usual.deleteThread(request);
    const tab = await deleteAfterOneTurn(server);
    await tab.send('Again');
    expect(tab.texts()[0]).toBe('Again');
    const later = await tab.reload();
    await settle();
    expect(later.texts()[0]).toBe('Again');
  });
});

test('a prompt in a thread that another device deleted is kept', async () => {
  const server = fakeServer({ rows: conversation(2) });
  const tab = await openTab(server.backend());
  server.on.load = server.on.start = () => status(410);
  await tab.send('Still there?');
  expect(tab.message('Still there?')?.save.state).toBe('unsaved');
  expect((await tab.reload()).texts()).toContain('Still there?');
});

describe("a forgotten thread, where the app's own DELETE then fails,", () => {
  test.each([
    ['a refetch', (tab) => tab.chat.refetch() && tab],
    ['a reload', (tab) => tab.reload()],
  ])("shows the store's rows again after %s", async (_, read) => {
    const server = fakeServer({ rows: conversation(4) });
    const first = await openTab(server.backend({ loadMessages: server.loadMessages }));
    await done(first.client.forget('t1'));
    await pass(5 * SECOND);
    const tab = await read(first);
    await settle();
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(confirmed(4));
  });

  test('loses no row to the next send', async () => {
    const server = fakeServer({ rows: conversation(4), wholesale: true });
    const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
    await done(tab.client.forget('t1'));
    await tab.send('One more.');
    expect(server.rows().length).toBe(6);
    expect(tab.texts()).toEqual(server.texts());
  });
});

describe.each(['deleteThread', 'forget'])('%s of a thread that has not loaded', (method) => {
  test.each(['server', 'device'])(
    'is not safe to leave until it is kept, under %s',
    async (savedBy) => {
      const server = fakeServer({ savedBy });
      const first = await openTab(server.backend());
      await first.send('One');
      await first.close();
      const { client } = await openTab(server.backend(), { thread: 'another' });
      const deletion = client[method]('t1');
      expect(client.isSafeToLeave()).toBe(false);
      await done(deletion);
      expect(client.isSafeToLeave()).toBe(true);
    },
  );
});

test('a thread that was deleted during a turn shows what another device writes later', async () => {
  const server = fakeServer({ replies: [['Half a ', HANG]] });
  const tab = await openTab(server.backend());
  tab.chat.sendMessage('One');
  await pass(SECOND);
  await done(tab.client.deleteThread('t1'));
  await settle();
  server.rows().push(...conversation(2));
  await tab.act('refetch');
  expect(tab.texts()).toEqual(server.texts());
});

test('a prompt right after a deletion is not lost to it', async () => {
  const server = fakeServer({ savedBy: 'both', rows: conversation(2) });
  server.on.deleteThread = (request) =>
    sleep(5 * SECOND).then(() => server.usual.deleteThread(request));
  const tab = await openTab(server.backend());
  tab.client.deleteThread('t1');
  await tab.send('Again');
  if (!tab.message('Reply 1')) await tab.act('retry', tab.message('Again')?.id);
  expect(tab.texts()).toEqual(['Again', 'Reply 1']);
  expect(server.texts()).toEqual(['Again', 'Reply 1']);
});

test('a prompt in a second tab, after the first deleted the thread, begins it anew', async () => {
  const server = fakeServer({ savedBy: 'both', rows: conversation(2) });
  const [first, second] = [await openTab(server.backend()), await openTab(server.backend())];
  await done(first.client.deleteThread('t1'));
  await settle();
  await second.send('Again');
  expect(server.texts()).toEqual(['Again', 'Reply 1']);
  expect([first.texts(), second.texts()]).toEqual([server.texts(), server.texts()]);
});

test.each(STORES)(
  'a cached read brings no deleted row into the next turn, under %s',
  async (savedBy) => {
    const server = fakeServer({ savedBy, wholesale: true, rows: conversation(4) });
    const tab = await openTab(server.backend());
    const end = Date.now() + 60 * SECOND;
    server.page = (rows, query) => pageOf(Date.now() < end ? conversation(4) : rows, query);
    await done(tab.client.deleteThread('t1'));
    await pass(2 * SECOND);
    await tab.send('Again');
    expect(server.posted()).toEqual([['Again']]);
    expect(server.texts()).toEqual(['Again', 'Reply 1']);
    expect(tab.states()).toEqual(confirmed(2));
  },
);

test.each(STORES)(
  'a store may give out the ids of deleted rows again, under %s',
  async (savedBy) => {
    const page = (rows) => rows.map((row, n) => ({ ...row, id: `${n + 1}` }));
    const server = fakeServer({ savedBy, ownIds: true, page });
    const tab = await openTab(server.backend());
    await tab.send('One');
    await done(tab.client.deleteThread('t1'));
    tab.chat.sendMessage('Again');
    await pass(20 * SECOND);
    expect(tab.texts()).toEqual(['Again', 'Reply 2']);
    expect(tab.states()).toEqual(confirmed(2));
  },
);
