// Edits and regenerations make versions, and removing one must cost no other.

import { describe, expect, test } from 'vitest';
import { settle, until } from './support/clock.ts';
import { confirmed } from './support/messages.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { HANG, status } from './support/wire.ts';

describe.each(EVERY_SAVED_BY)('under %s, discarding', (savedBy) => {
  async function begin(replies = []) {
    const server = fakeServer({ savedBy, replies });
    const tab = await openTab(server.backend());
    const show = (at, version) => tab.act('switchVersion', tab.messages()[at].id, version);
    const discard = (text) => tab.act('discard', tab.message(text).id);

    async function expectThread(texts) {
      expect(tab.texts()).toEqual(texts);
      if (savedBy !== 'device') expect(server.texts()).toEqual(texts);
      const later = await tab.reload();
      await settle();
      expect(later.texts()).toEqual(texts);
      expect(later.states()).toEqual(confirmed(texts.length));
      expect(await later.exportedTexts()).toEqual(texts);
    }
    return { tab, show, discard, expectThread };
  }

  test.each([
    ['the last reply', ['One']],
    ['an earlier reply', ['One', 'Two']],
  ])('the fragment of a stopped regeneration of %s brings that back', async (_, prompts) => {
    const replies = [...prompts.map((_, n) => [`Reply ${n + 1}`]), ['Fragment', HANG]];
    const { tab, show, discard, expectThread } = await begin(replies);
    await tab.send(...prompts);
    const before = tab.texts();
    tab.chat.regenerate({ messageId: tab.messages()[1].id });
    await until(() => tab.message('Fragment'));
    await tab.act('stop');
    await show(1, 1);
    await discard('Fragment');
    await expectThread(before);
  });

  test('an old reply brings back the new one, with what followed it', async () => {
    const { tab, show, discard, expectThread } = await begin();
    await tab.send('One');
    await tab.act('regenerate');
    await tab.send('Two');
    await show(1, 0);
    await discard('Reply 1');
    await expectThread(['One', 'Reply 2', 'Two', 'Reply 3']);
  });

  test('a new reply shows the old one', async () => {
    const { tab, discard } = await begin();
    await tab.send('One');
    await tab.act('regenerate');
    await discard('Reply 2');
    expect(tab.texts()).toEqual(['One', 'Reply 1']);
    expect((await tab.reload()).texts()).toEqual(['One', 'Reply 1']);
  });

  test('the second of three replies keeps the other two', async () => {
    const { tab, show, discard } = await begin();
    await tab.send('One');
    await tab.act('regenerate');
    await tab.act('regenerate');
    await show(1, 1);
    await discard('Reply 2');
    expect(tab.last()).toMatchObject({ role: 'assistant', version: { count: 2 } });
    expect((await tab.exportedTexts()).toSorted()).toEqual(['One', 'Reply 1', 'Reply 3']);
  });

  test.each([
    ['nothing after it', []],
    ['a later turn', ['Two']],
  ])('an old prompt keeps its edit, with %s', async (_, later) => {
    const { tab, show, discard, expectThread } = await begin();
    await tab.send('Old');
    await tab.send({ messageId: tab.messages()[0].id, text: 'New' }, ...later);
    const edited = tab.texts();
    await show(0, 0);
    await discard('Old');
    await expectThread(edited);
  });

  test('an edit brings back the old prompt, with what followed it', async () => {
    const { tab, discard } = await begin();
    await tab.send('Old', 'Two');
    await tab.send({ messageId: tab.messages()[0].id, text: 'New' });
    await discard('New');
    expect(tab.texts()).toEqual(['Old', 'Reply 1', 'Two', 'Reply 2']);
    expect((await tab.reload()).texts()).toEqual(['Old', 'Reply 1', 'Two', 'Reply 2']);
  });
});

describe.each(['server', 'both'])(
  'under %s, with a truncate that throws on a missing row,',
  (savedBy) => {
    async function begin() {
      const server = fakeServer({ savedBy });
      const truncate = ({ messageId }) => {
        const index = server.rows().findIndex(({ id }) => id === messageId);
        if (index < 0)
          throw new TypeError("Cannot read properties of undefined (reading 'chatId')");
        server.rows().length = index;
      };
      return { server, tab: await openTab(server.backend({ truncate })) };
    }

    test.each([
      ['at once', (tab) => tab],
      ['later', (tab) => settle().then(() => tab)],
      ['after a reload', (tab) => tab.reload()],
    ])('an edit that got 429 can be retried %s', async (_, wait) => {
      const { server, tab: first } = await begin();
      await first.send('One', 'Old');
      server.once('start', () => status(429));
      first.chat.sendMessage({ messageId: first.message('Old').id, text: 'New' });
      await until(() => first.snapshot().error);
      const tab = await wait(first);
      await tab.act('retry', tab.message('New').id);
      expect(server.texts()).toEqual(['One', 'Reply 1', 'New', 'Reply 3']);
      expect(tab.texts()).toEqual(server.texts());
    });

    test.each([400, 429])(
      'a prompt that got %i, and was never stored, can be edited',
      async (code) => {
        const { server, tab } = await begin();
        await tab.send('One');
        server.once('start', () => status(code));
        await tab.send('Old');
        await tab.send({ messageId: tab.message('Old').id, text: 'New' });
        expect(server.texts()).toEqual(['One', 'Reply 1', 'New', 'Reply 2']);
        expect(tab.texts()).toEqual(server.texts());
      },
    );

    test('an edit that got 429 can be edited again', async () => {
      const { server, tab } = await begin();
      await tab.send('One', 'Old');
      server.once('start', () => status(429));
      await tab.send({ messageId: tab.message('Old').id, text: 'New' });
      await tab.send({ messageId: tab.message('New').id, text: 'Newer' });
      expect(server.texts()).toEqual(['One', 'Reply 1', 'Newer', 'Reply 3']);
    });
  },
);

describe.each([
  ['saves wholesale', { wholesale: true }, () => ({})],
  ['makes the ids', { ownIds: true }, () => ({})],
  ['we cannot delete from', {}, (server) => ({ loadMessages: server.loadMessages })],
])('on a server that %s, discarding', (_, habits, options) => {
  test.each([
    ['an old reply', 1, (tab) => tab.act('regenerate')],
    ['an old prompt', 0, (tab) => tab.send({ messageId: tab.messages()[0].id, text: 'New' })],
  ])('%s costs the new line nothing', async (_, at, replace) => {
    const server = fakeServer(habits);
    const tab = await openTab(server.backend(options(server)));
    await tab.send('Old');
    await replace(tab);
    await tab.send('Two');
    const line = tab.texts();
    await tab.act('switchVersion', tab.messages()[at].id, 0);
    await tab.act('discard', tab.messages()[at].id);
    expect(tab.texts()).toEqual(line);
    expect(server.texts()).toEqual(line);
    expect(tab.states()).toEqual(confirmed(4));
  });
});
