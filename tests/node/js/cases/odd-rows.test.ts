// Histories whose rows have other shapes, ids or orders than the contract asks for.

import { describe, expect, test } from 'vitest';
import { done, settle } from './support/clock.ts';
import { confirmed, conversation, row, textsOf } from './support/messages.ts';
import { fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { startTurn } from './support/turn.ts';

const FOUR = textsOf(conversation(4));

describe.each([
  ['an unknown role', { ...row('odd-row', 'narrator', 'Meanwhile') }, 'narrator'],
  ['parts that are no list', { id: 'odd-row', role: 'assistant', parts: 7 }, 'parts'],
])('one row of 23 with %s', (_, odd, found) => {
  const rows = conversation(22).toSpliced(10, 0, odd);

  test('leaves the rest on screen, and is named', async () => {
    const tab = await openTab(fakeServer({ rows }).backend());
    await settle();
    expect(tab.texts()).toEqual(textsOf(conversation(22)));
    expect(tab.snapshot().error?.message).toContain('odd-row');
    expect(tab.snapshot().error?.message).toContain(found);
  });

  test('is still stored after a send to a wholesale server', async () => {
    const server = fakeServer({ rows, wholesale: true });
    await (await openTab(server.backend())).send('One more.');
    expect(server.rows().length).toBe(25);
    expect(server.rows()[10]).toEqual(odd);
  });
});

describe('a first row with an unknown role', () => {
  const odd = row('odd-row', 'developer', 'Be brief.');

  test.each([0, 100])(
    'outlasts a send, though it is alone on its page before %i',
    async (count) => {
      const server = fakeServer({ wholesale: true, rows: [odd, ...conversation(count)] });
      await (await openTab(server.backend())).send('One more.');
      expect([server.rows()[0], server.rows().length]).toEqual([odd, count + 3]);
    },
  );

  test('is not posted back once the store has deleted it', async () => {
    const server = fakeServer({ wholesale: true, rows: [odd, ...conversation(4)] });
    const tab = await openTab(server.backend());
    server.rows().shift();
    await tab.send('One more.');
    expect(server.texts()).toEqual([...FOUR, 'One more.', 'Reply 1']);
    expect(tab.snapshot().error).toBeUndefined();
  });
});

test.each([
  ["a prompt's clock is ahead of its reply's", [undefined, 5, 2]],
  ['a greeting is stamped as it is read', [9, 1, 1]],
])('a thread is not turned round because %s', async (_, seconds) => {
  const rows = [row('hi', 'assistant', 'Hello'), ...conversation(2)];
  const stamp = (each, n) => ({ ...each, createdAt: seconds[n] && 1.7e12 + seconds[n] * 1000 });
  const tab = await openTab(fakeServer({ rows: rows.map(stamp) }).backend());
  expect(tab.texts()).toEqual(textsOf(rows));
});

describe('rows that come newest first', () => {
  const at = (n) => new Date(Date.UTC(2026, 0, 1, 12, n));

  /** Either answer is right: the true order, or an error about the order and no send. */
  function expectNoReversal(tab, server, all) {
    const isInOrder = (texts) => texts.join() === all.filter((it) => texts.includes(it)).join();
    expect(server.posted().filter((texts) => !isInOrder(texts))).toEqual([]);
    expect(server.texts()).toSatisfy(isInOrder);
    expect(tab.texts()).toSatisfy(isInOrder);
    if (tab.texts().length < all.length) {
      expect(tab.snapshot().error?.message).toMatch(/order|newest first|oldest first/i);
    }
  }

  test.each([
    ['createdAt as text', (n) => ({ createdAt: at(n).toISOString() })],
    ['createdAt as a Date', (n) => ({ createdAt: at(n) })],
    ['createdAt in milliseconds', (n) => ({ createdAt: at(n).getTime() })],
    ['created_at', (n) => ({ created_at: at(n).toISOString() })],
    ['createdAt in their metadata', (n) => ({ metadata: { createdAt: at(n).toISOString() } })],
    ['one createdAt for each turn', (n) => ({ createdAt: at(n >> 1).toISOString() })],
  ])('with %s are never shown or posted reversed', async (_, stamp) => {
    const page = (rows) => rows.map((each, n) => ({ ...each, ...stamp(n) })).toReversed();
    const server = fakeServer({ rows: conversation(4), wholesale: true, page });
    const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
    await tab.send('One more.');
    expectNoReversal(tab, server, [...FOUR, 'One more.', 'Reply 1']);
  });

  const iso = (n) => at(n).toISOString();

  test.each([
    ['one stamp out of step', (n) => ({ createdAt: iso(n === 9 ? 7 : n) })],
    ['one row unstamped', (n) => (n === 0 ? {} : { createdAt: iso(n) })],
    ['only replies stamped', (n) => (n % 2 ? { metadata: { createdAt: iso(n) } } : {})],
    ['HTTP dates', (n) => ({ created_at: at(n).toUTCString() })],
    ["Firestore's stamps", (n) => ({ createdAt: { seconds: 1.7e9 + n, nanoseconds: 0 } })],
    [
      'one stamp with no fraction',
      (n) => ({ createdAt: n === 3 ? `${iso(n).slice(0, 19)}Z` : iso(n) }),
    ],
  ])('with %s are turned round', async (_, stamp) => {
    const page = (rows) => rows.map((each, n) => ({ ...each, ...stamp(n) })).toReversed();
    const server = fakeServer({ rows: conversation(20), wholesale: true, page });
    const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
    await tab.send('One more.');
    expect(server.texts()).toEqual([...textsOf(conversation(20)), 'One more.', 'Reply 1']);
  });

  test('turn by turn, each with its prompt first, get an error', async () => {
    const stamped = conversation(8).map((each, n) => ({ ...each, createdAt: iso(n) }));
    const page = () => stamped.map((_, n) => stamped[7 - (n ^ 1)]);
    const server = fakeServer({ rows: conversation(8), wholesale: true, page });
    const tab = await openTab(server.backend());
    await tab.send('One more.');
    expect(server.posted()).toEqual([]);
    expect(tab.snapshot().error.message).toMatch(/newest turn first/);
  });

  test.each([
    ['a wholesale server', { wholesale: true }],
    ['a server that adds rows', {}],
    ['a store that we write to', { savedBy: 'client' }],
  ])(
    'against the order that we watched are never shown or posted reversed, on %s',
    async (_, habits) => {
      const server = fakeServer({ ...habits, page: (rows) => rows.toReversed() });
      const first = await openTab(server.backend());
      await first.send('One', 'Two');
      const tab = await first.reload();
      await tab.send('Three');
      expectNoReversal(tab, server, ['One', 'Reply 1', 'Two', 'Reply 2', 'Three', 'Reply 3']);
    },
  );

  test('are not suspected where one clock was merely wrong', async () => {
    const minutes = [5, 6, 1, 7];
    const rows = conversation(4).map((each, n) => ({ ...each, createdAt: at(minutes[n]) }));
    const tab = await openTab(fakeServer({ rows }).backend());
    expect(tab.texts()).toEqual(FOUR);
    expect(tab.snapshot().error).toBeUndefined();
  });
});

describe('ids that seem to collide', () => {
  const idPerTurn = conversation(4).map((each, n) => ({ ...each, id: `turn-${n >> 1}` }));
  const largeIds = conversation(4).map((each, n) => ({
    ...each,
    id: String(1234567890123456789n + BigInt(n)),
  }));
  const asNumbers = JSON.stringify(largeIds).replace(/"(\d{19})"/g, '$1');

  test('drop no row where a system message and a reply share one', async () => {
    const rows = [
      row('a', 'system', 'Be brief.'),
      row('q', 'user', 'Hi'),
      row('a', 'assistant', 'Hello'),
    ];
    expect((await openTab(fakeServer({ rows }).backend())).texts()).toEqual(textsOf(rows));
  });

  test.each([
    ['a prompt and its reply share one', () => idPerTurn],
    ['they are 64-bit numbers in a response', () => new Response(asNumbers)],
    ['they are 64-bit numbers that the app has parsed', () => JSON.parse(asNumbers)],
    ['they are BigInts', () => largeIds.map((each) => ({ ...each, id: BigInt(each.id) }))],
  ])('drop no row where %s', async (_, page) => {
    const server = fakeServer({ page });
    const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
    expect(tab.texts()).toEqual(FOUR);
    expect(new Set(tab.messages().map(({ id }) => id)).size).toBe(4);

    const later = await tab.reload();
    await later.act('refetch');
    expect(later.texts()).toEqual(FOUR);
    expect(later.states()).toEqual(confirmed(4));
  });

  test('are never replaced by another id in a request', async () => {
    const server = fakeServer({ page: () => new Response(asNumbers) });
    const tab = await openTab(server.backend());
    expect(tab.texts()).toEqual(FOUR);
    await tab.act('discard', tab.last().id);
    const deleted = new Set(server.got('deleteRow').map(({ rowId }) => rowId));
    if (deleted.size > 0) expect([...deleted]).toEqual([largeIds[3].id]);
    else expect([tab.texts(), tab.snapshot().error?.name]).toEqual([FOUR, 'ChatError']);
  });

  test.each([
    ['a prompt and its reply share one', idPerTurn],
    ['they are 64-bit numbers', JSON.parse(asNumbers)],
  ])('drop no message of an import where %s', async (_, messages) => {
    const tab = await openTab(fakeServer({ savedBy: 'device' }).backend());
    await done(tab.client.importThread('t1', messages));
    expect(tab.texts()).toEqual(FOUR);
    await done(tab.client.importThread('t1', messages));
    expect((await tab.reload()).texts()).toEqual(FOUR);
  });

  test.each(['server', 'device'])(
    "lose nothing if a stream names its reply by the prompt's id, under %s",
    async (savedBy) => {
      const server = fakeServer({ savedBy });
      server.on.start = (request) => {
        const prompt = request.body.messages.at(-1);
        const store = (parts) =>
          server.rows().push(prompt, { ...prompt, role: 'assistant', parts });
        return startTurn(prompt.id, [`Reply ${server.got('start').length}`], store).join(request);
      };
      const tab = await openTab(server.backend());
      await tab.send('One', 'Two');
      expect(tab.texts()).toEqual(['One', 'Reply 1', 'Two', 'Reply 2']);
      expect(tab.states()).toEqual(confirmed(4));
      expect((await tab.reload()).texts()).toEqual(['One', 'Reply 1', 'Two', 'Reply 2']);
    },
  );
});

describe('a row is read whole', () => {
  const PHOTO = 'data:image/png;base64,AAAA';
  const text = (words) => ({ type: 'text', text: words });
  const invocation = {
    state: 'result',
    toolCallId: 'c1',
    toolName: 'clock',
    args: { zone: 'UTC' },
    result: 'Noon',
  };
  const call = {
    type: 'tool-clock',
    toolCallId: 'c1',
    state: 'output-available',
    input: { zone: 'UTC' },
    output: 'Noon',
  };
  const attachment = { name: 'cat.png', contentType: 'image/png', url: PHOTO };
  const file = { type: 'file', filename: 'cat.png', mediaType: 'image/png', url: PHOTO };

  test.each([
    ['empty parts beside content', 'assistant', { parts: [], content: 'Hi' }, [text('Hi')]],
    ["a prompt's empty parts beside content", 'user', { parts: [], content: 'Hi' }, [text('Hi')]],
    [
      'an empty text beside content',
      'user',
      { parts: [text('')], content: 'Hi' },
      [text(''), text('Hi')],
    ],
    ['null parts beside content', 'assistant', { parts: null, content: 'Hi' }, [text('Hi')]],
    [
      'content that is a list',
      'assistant',
      { content: [text('Hi'), text('Bye')] },
      [text('Hi'), text('Bye')],
    ],
    ['empty parts beside a list', 'user', { parts: [], content: [text('Hi')] }, [text('Hi')]],
    [
      'an image in its content',
      'user',
      { content: [text('Hi'), { type: 'image_url', image_url: { url: PHOTO } }] },
      [text('Hi'), { type: 'file', url: PHOTO }],
    ],
    [
      'toolInvocations and text',
      'assistant',
      { content: 'Hi', toolInvocations: [invocation] },
      [call, text('Hi')],
    ],
    ['toolInvocations alone', 'assistant', { content: '', toolInvocations: [invocation] }, [call]],
    [
      'a call in both toolInvocations and parts',
      'assistant',
      {
        content: 'Hi',
        toolInvocations: [invocation],
        parts: [{ type: 'tool-invocation', toolInvocation: invocation }, text('Hi')],
      },
      [call, text('Hi')],
    ],
    [
      'attachments',
      'user',
      { content: 'Hi', experimental_attachments: [attachment] },
      [file, text('Hi')],
    ],
    [
      'attachments beside parts',
      'user',
      { content: 'Hi', parts: [text('Hi')], experimental_attachments: [attachment] },
      [file, text('Hi')],
    ],
  ])('with %s', async (_, role, fields, expected) => {
    const rows = [row('q1', 'user', 'First'), { id: 'odd', role, ...fields }];
    const server = fakeServer({ rows });
    const tab = await openTab(server.backend());
    await tab.send('One more.');
    const all = expect.arrayContaining(expected.map((part) => expect.objectContaining(part)));
    for (const messages of [tab.messages(), server.got('start')[0]?.body.messages]) {
      const parts = messages?.find(({ id }) => id === 'odd')?.parts;
      expect(parts).toEqual(all);
      expect(parts.filter(({ type }) => type !== 'step-start')).toHaveLength(expected.length);
    }
  });
});
