// `navigator.onLine` is a guess. The addresses here reach only the double.

import { describe, expect, test } from 'vitest';
import { MINUTE, pass, settle } from './support/clock.ts';
import { setOnLine } from './support/device.ts';
import { confirmed } from './support/messages.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';

describe.each(EVERY_SAVED_BY)('under %s, while the browser says that it is offline,', (savedBy) => {
  test.each(['http://localhost/api/chat', '/api/chat', 'https://intranet.invalid/api/chat'])(
    'a prompt is sent to a server in reach at %s',
    async (api) => {
      setOnLine(false);
      const server = fakeServer({ savedBy });
      const tab = await openTab(server.backend({ api }));
      tab.chat.sendMessage('One');
      await pass(MINUTE);
      expect(tab.texts()).toEqual(['One', 'Reply 1']);
      expect(tab.states()).toEqual(confirmed(2));
    },
  );

  test('a prompt is sent to a server that stayed in reach', async () => {
    const server = fakeServer({ savedBy });
    const tab = await openTab(server.backend());
    setOnLine(false);
    await tab.send('One');
    expect(tab.texts()).toEqual(['One', 'Reply 1']);
  });

  test.each([
    ['the browser is online again', (tab) => setOnLine(true) ?? tab],
    [
      'the page is reloaded online',
      (tab) => Object.assign(navigator, { onLine: true }) && tab.reload(),
    ],
    ['it is in reach, whatever the browser says', (tab) => tab],
  ])('prompts wait for a server out of reach, and go once when %s', async (_, comeBack) => {
    setOnLine(false);
    const server = fakeServer({ savedBy });
    let isInReach = false;
    const fetch = (...request) =>
      isInReach ? server.fetch(...request) : Promise.reject(new TypeError('Failed to fetch'));
    const first = await openTab(server.backend({ fetch }));
    await first.send('One', 'Two');
    expect(first.messages()).toMatchObject([{ queued: true }, { queued: true }]);
    expect(first.snapshot().connection).toBe('offline');

    isInReach = true;
    const tab = await comeBack(first);
    await settle();
    expect(server.posted()).toEqual([['One'], ['One', 'Reply 1', 'Two']]);
    expect(tab.states()).toEqual(confirmed(4));
  });
});

describe.each([
  ['only the chat route', { savedBy: 'device', resumeStream: false, stopTurn: false }],
  ['only the last message posted', { history: 'last' }],
])('with %s, while the browser says that it is offline,', (_, options) => {
  test('a prompt is sent to a server on this machine', async () => {
    setOnLine(false);
    const server = fakeServer();
    const tab = await openTab(server.backend({ api: 'http://localhost/api/chat', ...options }));
    await tab.send('One');
    expect(tab.texts()).toEqual(['One', 'Reply 1']);
  });

  test('a prompt waits for a server out of reach, and goes once', async () => {
    setOnLine(false);
    const server = fakeServer();
    const fetch = (...request) =>
      navigator.onLine
        ? server.fetch(...request)
        : Promise.reject(new TypeError('Failed to fetch'));
    const tab = await openTab(server.backend({ fetch, ...options }));
    await tab.send('One');
    setOnLine(true);
    await settle();
    expect(server.posted()).toEqual([['One']]);
    expect(tab.texts()).toEqual(['One', 'Reply 1']);
  });

  test('a prompt that arrived, and whose answer was lost, is not sent again', async () => {
    setOnLine(false);
    const server = fakeServer();
    server.once('start', ({ body }) => {
      server.usual.start({ body });
      throw new TypeError('Failed to fetch');
    });
    const tab = await openTab(server.backend(options));
    await tab.send('One');
    setOnLine(true);
    await settle();
    expect(server.posted()).toEqual([['One']]);
  });
});
