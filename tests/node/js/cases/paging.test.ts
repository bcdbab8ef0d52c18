// A read gives a window on the thread, and may not say so.

import { describe, expect, test } from 'vitest';
import { settle } from './support/clock.ts';
import { confirmed, conversation, textsOf } from './support/messages.ts';
import { fakeServer, pageOf, STORES } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { status } from './support/wire.ts';

const SPELLINGS = {
  hasOlder: ({ messages, hasOlder }) => ({ messages, hasOlder }),
  hasMore: ({ messages, hasOlder }) => ({ messages, hasMore: hasOlder }),
  has_more: ({ messages, hasOlder }) => ({ messages, has_more: hasOlder }),
  nextCursor: ({ messages, hasOlder }) => ({ messages, nextCursor: hasOlder ? 'abc' : null }),
  'no mark': ({ messages }) => ({ messages }),
  'a bare array': ({ messages }) => messages,
  'a hasOlder that is always false': ({ messages }) => ({ messages, hasOlder: false }),
};

/** Sends one prompt to a wholesale server with `count` rows. */
async function sendOnTopOf(count, page, { isRoute = false } = {}) {
  const server = fakeServer({ wholesale: true, rows: conversation(count), page });
  const tab = await openTab(server.backend(isRoute ? {} : { loadMessages: server.loadMessages }));
  await tab.send('One more.');
  return { server, tab, all: [...textsOf(conversation(count)), 'One more.', 'Reply 1'] };
}

describe('a send to a wholesale server keeps every row', () => {
  describe.each(Object.entries(SPELLINGS))('if pages come with %s', (mark, spell) => {
    // Long threads are slow to test, and three pages show all that six do.
    const count = ['hasMore', 'a bare array'].includes(mark) ? 500 : 210;

    test.each([
      ['obeys', (query) => query],
      ['ignores', ({ limit }) => ({ limit })],
    ])('and the loader %s `before`', async (_, heed) => {
      const page = (rows, query) => spell(pageOf(rows, heed(query)));
      const { server, tab, all } = await sendOnTopOf(count, page);
      expect(server.rows().length).toBe(count + 2);
      expect(server.texts()).toEqual(all);
      expect(tab.last().save.state).toBe('confirmed');
    });
  });

  test.each([98, 100, 102, 200])('of %i, from a route that gives bare arrays', async (count) => {
    const page = (rows, query) => pageOf(rows, query).messages;
    const { server, all } = await sendOnTopOf(count, page, { isRoute: true });
    expect(server.rows().length).toBe(count + 2);
    expect(server.texts()).toEqual(all);
  });

  test('if the loader ignores paging, and gives the whole thread', async () => {
    const { server, tab, all } = await sendOnTopOf(300, (rows) => rows);
    expect(server.texts()).toEqual(all);
    expect(tab.texts()).toEqual(all);
  });

  describe.each(['hasOlder', 'hasMore', 'has_more', 'nextCursor'])('if %s marks', (mark) => {
    test("pages of the server's own size", async () => {
      const page = (rows, { before }) => SPELLINGS[mark](pageOf(rows, { limit: 20, before }));
      const { server, all } = await sendOnTopOf(70, page);
      expect(server.rows().length).toBe(72);
      expect(server.texts()).toEqual(all);
    });

    test('rows that cannot be reached, by refusing the send', async () => {
      const page = (rows) => SPELLINGS[mark](pageOf(rows, { limit: 20 }));
      const { server, tab } = await sendOnTopOf(70, page);
      expect(server.rows().length).toBe(70);
      expect(tab.message('One more.').save.state).toBe('unsaved');
      expect(tab.snapshot().error).toBeDefined();
    });
  });
});

test('older pages can be loaded though no page says that there are any', async () => {
  const page = (rows, query) => pageOf(rows, query).messages;
  const server = fakeServer({ rows: conversation(250), page });
  const tab = await openTab(server.backend());
  for (let pages = 0; pages < 5 && tab.snapshot().hasOlder; pages++) await tab.act('loadOlder');
  expect(tab.texts()).toEqual(server.texts());
  expect(tab.snapshot().hasOlder).toBe(false);
  expect(await tab.exportedTexts()).toEqual(server.texts());
});

describe('a route that gives only the newest rows', () => {
  const PROMPTS = Array.from({ length: 8 }, (_, n) => `Prompt ${n + 1}`);
  const ALL = PROMPTS.flatMap((prompt, n) => [prompt, `Reply ${n + 1}`]);

  test.each([
    ...STORES.map((savedBy) => [`10, under ${savedBy}`, 10, { savedBy }]),
    ['10, on a wholesale server', 10, { wholesale: true }],
    ['10, under ids of its own', 10, { ownIds: true }],
    ['5, so that a window begins with a reply', 5, {}],
    ['3', 3, { savedBy: 'both' }],
  ])('leaves the older ones confirmed: %s', async (_, size, habits) => {
    const server = fakeServer({ ...habits, page: (rows) => rows.slice(-size) });
    const tab = await openTab(server.backend());
    await tab.send(...PROMPTS);
    await tab.act('refetch');
    expect(tab.texts()).toEqual(ALL);
    expect(tab.states()).toEqual(confirmed(16));
    expect(server.texts()).toEqual(ALL);

    const later = await tab.reload();
    await settle();
    expect(later.texts()).toEqual(ALL);
    expect(later.states()).toEqual(confirmed(16));
  });
});

test('a row that is deleted inside a window leaves the screen, and no older one does', async () => {
  const server = fakeServer({ page: (rows) => rows.slice(-4) });
  const tab = await openTab(server.backend());
  await tab.send('One', 'Two', 'Three', 'Four');
  server.rows().splice(6, 1);
  await tab.act('refetch');
  expect(tab.texts()).toEqual(server.texts());
  expect(textsOf(tab.snapshot().missing)).toEqual(['Four']);
});

test('a send costs no row that another device added, however many', async () => {
  const page = (rows, query) => pageOf(rows, query).messages;
  const server = fakeServer({ wholesale: true, rows: conversation(10), page });
  const tab = await openTab(server.backend());
  server.rows().push(...conversation(260).slice(10));
  await tab.send('One more.');
  expect(server.texts()).toEqual([...textsOf(conversation(260)), 'One more.', 'Reply 1']);
});

test('a send costs no row while the older pages cannot be read', async () => {
  const page = (rows, query) => (query.before ? status(500) : pageOf(rows, query).messages);
  const { server, tab } = await sendOnTopOf(150, page);
  expect(server.rows().length).toBeGreaterThanOrEqual(150);
  expect(tab.texts()).toContain('One more.');
});

test('a send costs no row if a page repeats the row that `before` names', async () => {
  const page = (rows, { limit, before }) =>
    rows.slice(0, rows.findIndex(({ id }) => id === before) + 1 || undefined).slice(-limit);
  const { server, all } = await sendOnTopOf(250, page);
  expect(server.texts()).toEqual(all);
});

test('a send costs no row if a page that was promised comes back empty', async () => {
  let olderReads = 0;
  const page = (rows, query) => (query.before && olderReads++ === 0 ? [] : pageOf(rows, query));
  const { server } = await sendOnTopOf(150, page);
  expect(server.rows().length).toBeGreaterThanOrEqual(150);
});

test('a send costs no row if only a total shows that there are more', async () => {
  const page = (rows) => ({ messages: rows.slice(-20), total: rows.length });
  const { server } = await sendOnTopOf(70, page);
  expect(server.rows().length).toBeGreaterThanOrEqual(70);
});

const olderThan = (rows, before) => rows.slice(0, rows.findIndex(({ id }) => id === before) >>> 0);

test.each([
  ['takes the oldest rows', (rows, { limit, before }) => olderThan(rows, before).slice(0, limit)],
  [
    'takes the oldest rows, and says that it has more',
    (rows, { limit, before }) => ({
      messages: olderThan(rows, before).slice(0, limit),
      hasMore: olderThan(rows, before).length > limit,
    }),
  ],
  ['takes the oldest rows, and ignores `before`', (rows, { limit }) => rows.slice(0, limit)],
  ['begins each page with a prompt', (rows, { limit }) => rows.slice(2 - limit)],
  ['counts turns', (rows, { limit }) => rows.slice(-2 * limit)],
  ['has nothing for any `before`', (rows, { limit, before }) => (before ? [] : rows.slice(-limit))],
])('sends cost no row, before a reload or after, if the loader %s', async (_, page) => {
  const { server, tab, all } = await sendOnTopOf(250, page);
  await tab.send('Two more.');
  await (await tab.reload()).send('Three more.');
  expect(server.texts()).toEqual([...all, 'Two more.', 'Reply 2', 'Three more.', 'Reply 3']);
});

test.each([
  { hasMore: 1 },
  { hasNextPage: true },
  { nextPageToken: 'abc' },
  { next: '/messages?page=2' },
  { pagination: { hasMore: true } },
  { pageInfo: { hasNextPage: false, hasPreviousPage: true } },
  { totalCount: 70 },
  { total: '70' },
])('a send costs no row if a capped page says %j', async (mark) => {
  const { server } = await sendOnTopOf(70, (rows) => ({ messages: rows.slice(-20), ...mark }));
  expect(server.rows().length).toBe(70);
});

describe('a thread that has no more rows takes a send', () => {
  test.each([400, 403, 500, 501])('if its loader answers `before` with %i', async (code) => {
    const { server, all } = await sendOnTopOf(4, (rows, { before }) =>
      before ? status(code) : rows,
    );
    expect(server.texts()).toEqual(all);
  });

  test('if its loader refuses a larger page', async () => {
    const page = (rows, query) => (query.limit > 100 ? status(400) : pageOf(rows, query).messages);
    const { server, all } = await sendOnTopOf(80, page);
    expect(server.texts()).toEqual(all);
  });
});
