// A read lacks rows that an earlier one had, or is refused.

import { describe, expect, test, vi } from 'vitest';
import { ChatError } from '../../../../js/index.ts';
import { DAY, pass, SECOND, settle, until } from './support/clock.ts';
import { storedText } from './support/device.ts';
import { changing, confirmed, conversation, row, textsOf } from './support/messages.ts';
import { fakeServer, pageOf, STORES } from './support/server.ts';
import { openTab, rescuedTexts } from './support/tab.ts';
import { status } from './support/wire.ts';

describe.each([
  ['an empty list', () => []],
  ['an empty page', () => ({ messages: [], hasOlder: false })],
  ['null', () => null],
  ['a 204', () => status(204)],
  ['a 404', () => status(404)],
])('while reads give %s', (_, nothing) => {
  test.each([0, 8])('a send after %i s of 9 costs a wholesale server no row', async (seconds) => {
    const server = fakeServer({ wholesale: true, rows: conversation(40) });
    const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
    const [end, painted] = [Date.now() + 9 * SECOND, tab.snapshots.length];
    server.page = (rows, query) => (Date.now() < end ? nothing() : pageOf(rows, query));
    tab.chat.refetch();
    await pass(seconds * SECOND);
    await tab.send('One more.');
    expect(server.rows().length).toBe(42);
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(confirmed(42));
    expect(tab.snapshots.slice(painted).filter(({ messages }) => messages.length < 40)).toEqual([]);
  });

  test.each(STORES)('the messages stay, unsaved until they are read, under %s', async (savedBy) => {
    const server = fakeServer({ savedBy, rows: conversation(4) });
    const first = await openTab(server.backend());
    server.page = nothing;
    const tab = await first.reload();
    await settle();
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(Array(4).fill('unsaved'));
    expect(server.got('save')).toEqual([]);

    server.page = pageOf;
    await tab.act('refetch');
    expect(tab.states()).toEqual(confirmed(4));
  });
});

describe.each(STORES)('a confirmed turn that the store has lost, under %s,', (savedBy) => {
  const LOST = ['Two', 'Reply 2'];

  async function loseATurn(lose = (rows) => rows.splice(2)) {
    const server = fakeServer({ savedBy });
    const tab = await openTab(server.backend());
    await tab.send('One', 'Two');
    const saves = server.got('save').length;
    lose(server.rows());
    await tab.act('refetch');
    return { server, tab, saves };
  }

  test.each([
    ['in a rollback', (rows) => rows.splice(2)],
    [
      "to another device's save",
      (rows) => rows.splice(2, 2, row('x', 'user', 'Other'), row('y', 'assistant', 'Another')),
    ],
  ])('%s can still be had, and is not written back', async (_, lose) => {
    const { server, tab, saves } = await loseATurn(lose);
    expect(await tab.exportedTexts()).toEqual(expect.arrayContaining(LOST));
    expect(await rescuedTexts()).toEqual(LOST);
    expect(await tab.unsavedTexts()).toEqual(LOST);
    expect(tab.texts()).toEqual(server.texts());
    expect(textsOf(tab.snapshot().missing)).toEqual(LOST);

    const later = await tab.reload();
    await settle();
    expect(textsOf(later.snapshot().missing)).toEqual(LOST);
    expect(server.got('save')).toHaveLength(saves);
    await later.send('Three');
    expect(server.posted().at(-1)).not.toContain('Two');
  });

  test.each([
    ['oldest first', (missing) => missing],
    ['newest first', (missing) => missing.toReversed()],
  ])('is restored by retry, %s', async (_, order) => {
    const { server, tab } = await loseATurn();
    expect(await tab.exportedTexts()).toEqual(expect.arrayContaining(LOST));
    for (const { id } of order(tab.snapshot().missing)) await tab.act('retry', id);
    expect(server.texts()).toEqual(['One', 'Reply 1', ...LOST]);
    expect(tab.texts()).toEqual(server.texts());
    expect(tab.states()).toEqual(confirmed(4));
    expect(tab.snapshot().missing).toEqual([]);
    expect(server.got('start')).toHaveLength(2);
  });

  test('is erased by discard', async () => {
    const { tab } = await loseATurn();
    expect(await rescuedTexts()).toEqual(LOST);
    for (const { id } of tab.snapshot().missing) await tab.act('discard', id);
    expect(tab.snapshot().missing).toEqual([]);
    expect(tab.texts()).toEqual(['One', 'Reply 1']);
    expect(await storedText()).not.toContain('Reply 2');
  });

  test('returns when the store has it again', async () => {
    const taken = [];
    const { server, tab } = await loseATurn((rows) => taken.push(...rows.splice(2)));
    server.rows().push(...taken);
    await tab.act('refetch');
    expect(tab.texts()).toEqual(['One', 'Reply 1', ...LOST]);
    expect(await tab.unsavedTexts()).toEqual([]);
    expect(tab.snapshot().missing).toEqual([]);
  });

  test('is kept for 30 days', async () => {
    let { tab } = await loseATurn();
    for (const [days, kept] of [
      [29, LOST],
      [2, []],
    ]) {
      vi.setSystemTime(Date.now() + days * DAY);
      tab = await tab.reload();
      await settle();
      expect(await rescuedTexts()).toEqual(kept);
      expect(textsOf(tab.snapshot().missing)).toEqual(kept);
    }
  });
});

describe.each([403, 410])('once reads answer %i', (code) => {
  test.each([
    ['a refetch', (tab) => tab.chat.refetch() && tab],
    ['a reload', (tab) => tab.reload()],
  ])('confirmed messages leave the screen, the list and the device at %s', async (_, read) => {
    const server = fakeServer({ rows: conversation(4) });
    const first = await openTab(server.backend());
    expect(await storedText()).toContain('Answer 2');
    server.page = () => status(code);
    const tab = await read(first);
    tab.client.threads.subscribe(() => {});
    await settle();
    expect(tab.texts()).toEqual([]);
    expect(tab.snapshot().error).toMatchObject({ status: code });
    expect(tab.client.threads.getSnapshot().threads).toEqual([]);
    expect(await storedText()).not.toMatch(/Question|Answer/);
  });

  test('what only this device has is kept', async () => {
    const keep = (message) => (message.role === 'user' ? message : []);
    const server = fakeServer({ rows: conversation(2), keep });
    const tab = await openTab(server.backend());
    await tab.send('One');
    server.page = () => status(code);
    await tab.act('refetch');
    expect(tab.texts()).toEqual(['Reply 1']);
    expect(await rescuedTexts()).toEqual(['Reply 1']);
  });

  test.each(['all', 'last'])(
    'nothing is sent until a read works, with history %s',
    async (history) => {
      const server = fakeServer({ savedBy: 'both', rows: conversation(2) });
      const tab = await openTab(server.backend({ history }));
      server.page = () => status(code);
      await tab.act('refetch');
      await tab.send('Hello?');
      expect([...server.got('start'), ...server.got('save')]).toEqual([]);
      expect(tab.texts()).toEqual(['Hello?']);

      server.page = pageOf;
      await tab.act('refetch');
      if (!tab.message('Reply 1')) await tab.act('retry', tab.message('Hello?').id);
      expect(tab.texts()).toEqual(['Question 1', 'Answer 1', 'Hello?', 'Reply 1']);
    },
  );
});

test.each([401, 429, 500, 502])('a read that answers %i erases nothing', async (code) => {
  const server = fakeServer({ rows: conversation(4) });
  const first = await openTab(server.backend());
  server.page = () => status(code);
  const tab = await first.reload();
  await settle();
  expect(tab.texts()).toEqual(server.texts());
  expect(tab.states()).toEqual(confirmed(4));
});

test('a 404 that its backend says is a deletion is no empty thread', async () => {
  const server = fakeServer({ rows: conversation(2) });
  let loadMessages = server.loadMessages;
  const tab = await openTab(server.backend({ loadMessages: (request) => loadMessages(request) }));
  loadMessages = () => Promise.reject(new ChatError('gone', 'Deleted.', { status: 404 }));
  await tab.act('refetch');
  expect(tab.chat.getSnapshot()).toMatchObject({ messages: [], error: { code: 'gone' } });
});

describe('a 404 for a thread with no rows yet is an empty thread', () => {
  const thrown = () => Promise.reject(Object.assign(new Error('Not found'), { status: 404 }));

  test.each([
    ...STORES.map((savedBy) => [`from the route, under ${savedBy}`, savedBy, () => status(404)]),
    ['with no body', 'server', () => new Response(null, { status: 404 })],
    ['returned by a loader', 'server', () => status(404), true],
    ['thrown by a loader', 'server', thrown, true],
  ])('%s', async (_, savedBy, notFound, isLoader = false) => {
    const page = (rows, query) => (rows.length > 0 ? pageOf(rows, query) : notFound());
    const server = fakeServer({ savedBy, page });
    const tab = await openTab(
      server.backend(isLoader ? { loadMessages: server.loadMessages } : {}),
    );
    await tab.send('Hello');
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
    expect(tab.states()).toEqual(confirmed(2));
    expect(tab.events('error')).toEqual([]);
  });
});

test('a 403 in one tab clears a second one too, and neither writes the rows back', async () => {
  const server = fakeServer({ savedBy: 'both', rows: conversation(4) });
  const [first, second] = [await openTab(server.backend()), await openTab(server.backend())];
  server.page = () => status(403);
  await first.act('refetch');
  expect(second.texts()).toEqual([]);
  expect(await storedText()).not.toMatch(/Question|Answer/);
  expect(server.got('save')).toEqual([]);
});

test('a 403 that renewed credentials mend erases nothing', async () => {
  const server = fakeServer({ rows: conversation(4) });
  const renewAuth = () => Object.assign(server, { page: pageOf });
  const tab = await openTab(server.backend(), { renewAuth });
  const painted = tab.snapshots.length;
  server.page = () => status(403);
  await tab.act('refetch');
  expect(tab.states()).toEqual(confirmed(4));
  expect(tab.snapshots.slice(painted).filter(({ messages }) => messages.length < 4)).toEqual([]);
});

test('a thread that another device emptied can go on', async () => {
  const server = fakeServer({ rows: conversation(4) });
  const tab = await openTab(server.backend());
  server.rows().length = 0;
  await tab.act('refetch');
  await tab.send('One');
  expect(server.texts()).toEqual(['One', 'Reply 1']);
  expect(await tab.exportedTexts()).toEqual(expect.arrayContaining(textsOf(conversation(4))));
});

test.each([6, 60])(
  'reads that lag by a turn for %i s cost a wholesale server no row',
  async (seconds) => {
    const server = fakeServer({ wholesale: true });
    const tab = await openTab(server.backend());
    await tab.send('One');
    const old = structuredClone(server.rows());
    tab.chat.sendMessage('Two');
    await until(() => tab.message('Reply 2')?.save.state === 'confirmed');
    const end = Date.now() + seconds * SECOND;
    server.page = (rows, query) => pageOf(Date.now() < end ? old : rows, query);
    await tab.send('Three');
    expect(server.texts()).toEqual(['One', 'Reply 1', 'Two', 'Reply 2', 'Three', 'Reply 3']);
  },
);

test('a missing reply that is restored outlasts a row that mangles it', async () => {
  const server = fakeServer({ savedBy: 'both' });
  const tab = await openTab(server.backend());
  await tab.send('One');
  server.rows().pop();
  await tab.act('refetch');
  server.keep = changing('assistant', () => '[object Object]');
  await tab.act('retry', tab.snapshot().missing[0].id);
  expect(tab.texts()).toEqual(['One', 'Reply 1']);
  expect(tab.states()).toEqual(['confirmed', 'unsaved']);
});
