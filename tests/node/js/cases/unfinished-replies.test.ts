// A reply that was stopped, cut or failed, and what the store makes of it.

import { describe, expect, test } from 'vitest';
import { settle, until } from './support/clock.ts';
import { changing, confirmed } from './support/messages.ts';
import { fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { CRASH, FAIL } from './support/turn.ts';
import { CUT, HANG } from './support/wire.ts';

const ENDINGS = [
  ['stopped', HANG],
  ['interrupted', CRASH],
  ['failed', FAIL],
];

/** Sends a prompt, and stops its reply at `text` if that is left hanging. */
async function sendUntil(tab, text, ending = HANG) {
  tab.chat.sendMessage('Write a poem.');
  await until(() => tab.message(text));
  if (ending === HANG) tab.chat.stop();
  await settle();
}

function stillStreaming(message) {
  const mark = (part) => (part.type === 'text' ? { ...part, state: 'streaming' } : part);
  return message.role === 'user' ? message : { ...message, parts: message.parts.map(mark) };
}

describe.each([
  ['under the server', { savedBy: 'server' }],
  ['under both', { savedBy: 'both' }],
  ["under the store's own ids", { ownIds: true }],
])('%s', (_, habits) => {
  test.each(ENDINGS)(
    'a reply that was %s is confirmed by a part that says streaming',
    async (end, step) => {
      const replies = [['Half a ', step]];
      const server = fakeServer({ ...habits, replies, keepsFragments: true, keep: stillStreaming });
      const tab = await openTab(server.backend());
      await sendUntil(tab, 'Half a ', step);
      expect(tab.states()).toEqual(confirmed(2));
      expect(tab.last().outcome).toBe(end);

      const later = await tab.reload();
      await settle();
      expect(later.states()).toEqual(confirmed(2));
      expect(later.last().outcome).toBe(end);
    },
  );

  test.each([
    ['a little more', 'Half a re'],
    ['the same', 'Half a '],
    ['what looks like a whole sentence', 'Half a reply is here.'],
  ])('a stopped reply stays stopped when its row has %s', async (_, stored) => {
    const keep = changing('assistant', () => stored);
    const replies = [['Half a ', HANG]];
    const server = fakeServer({ ...habits, replies, keepsFragments: true, keep });
    const tab = await openTab(server.backend());
    await sendUntil(tab, 'Half a ');
    expect(tab.texts()).toEqual(['Write a poem.', stored]);
    expect(tab.last()).toMatchObject({ outcome: 'stopped', save: { state: 'confirmed' } });

    const later = await tab.reload();
    await settle();
    expect(later.last().outcome).toBe('stopped');
  });
});

describe('a fragment that was never stored, where rows share no id with streams', () => {
  const HAIKU = 'Sure, here is a haiku.';

  describe.each(ENDINGS)('and that was %s', (outcome, step) => {
    test.each([
      ['dies empty', [CUT, HAIKU]],
      ['dies after the same words', ['Sure, here', CUT, ' is a haiku.']],
      ['arrives whole', [HAIKU]],
    ])('stays when the next reply begins alike, and its stream %s', async (_, next) => {
      const server = fakeServer({ ownIds: true, replies: [['Sure, here', step], next] });
      const tab = await openTab(server.backend({ resumeStream: false }));
      await sendUntil(tab, 'Sure, here', step);
      await tab.send('A haiku, then.');
      const all = ['Write a poem.', 'Sure, here', 'A haiku, then.', HAIKU];
      expect(tab.texts()).toEqual(all);
      expect(tab.messages()[1]).toMatchObject({ outcome, save: { state: 'unsaved' } });
      expect((await tab.reload()).texts()).toEqual(all);
    });
  });

  test('stays when the next prompt follows the stop at once', async () => {
    const replies = [
      ['Sure, here', HANG],
      [CUT, HAIKU],
    ];
    const tab = await openTab(
      fakeServer({ ownIds: true, replies }).backend({ resumeStream: false }),
    );
    tab.chat.sendMessage('Write a poem.');
    await until(() => tab.message('Sure, here'));
    tab.chat.stop();
    await tab.send('A haiku, then.');
    expect(tab.texts()).toEqual(['Write a poem.', 'Sure, here', 'A haiku, then.', HAIKU]);
  });
});

describe.each(ENDINGS)(
  'discarding a reply that was %s, where the backend cannot delete',
  (_, step) => {
    test.each([
      ['as it is', (message) => message],
      ['as still streaming', stillStreaming],
      ['cut short', changing('assistant', (text) => text.slice(0, 6))],
    ])('is refused if the server stored it %s', async (_, keep) => {
      const server = fakeServer({ replies: [['Roses are red', step]], keepsFragments: true, keep });
      const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
      await sendUntil(tab, 'Roses are red', step);
      await tab.act('discard', tab.last().id);
      expect(tab.texts()).toEqual(['Write a poem.', 'Roses are red']);
      expect(tab.snapshot().error?.message).toMatch(/delet/i);
    });

    test('works if the server did not store it', async () => {
      const server = fakeServer({ replies: [['Roses are red', step]] });
      const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
      await sendUntil(tab, 'Roses are red', step);
      await tab.act('discard', tab.last().id);
      expect(tab.texts()).toEqual(['Write a poem.']);
    });
  },
);

test('a failed reply that is discarded before it was read back is not hidden while stored', async () => {
  const server = fakeServer({ replies: [['Roses are red', FAIL]], keepsFragments: true });
  const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
  tab.chat.sendMessage('Write a poem.').then(() => tab.chat.discard(tab.last().id));
  await settle();
  expect(tab.texts()).toEqual(['Write a poem.', 'Roses are red']);
});
