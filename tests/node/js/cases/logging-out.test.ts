// The logout recipe asks first if `listUnsaved` gives anything, so that must be all it would erase.

import { describe, expect, test } from 'vitest';
import { done } from './support/clock.ts';
import { textOf } from './support/messages.ts';
import { fakeServer, STORES } from './support/server.ts';
import { openTab } from './support/tab.ts';

/** In the tab that did the work, and in one that has not opened the thread. */
async function expectOnlyHere(server, tab, texts) {
  expect((await tab.unsavedTexts()).toSorted()).toEqual(texts);
  await tab.close();
  const other = await openTab(server.backend(), { thread: 'another' });
  expect((await other.unsavedTexts()).toSorted()).toEqual(texts);
  const { unsaved } = await done(other.client.logout());
  expect(unsaved.map(({ message }) => textOf(message)).toSorted()).toEqual(texts);
}

async function afterOneTurn(savedBy) {
  const server = fakeServer({ savedBy });
  const tab = await openTab(server.backend());
  await tab.send('One');
  return { server, tab };
}

test('under device, every message is listed', async () => {
  const { server, tab } = await afterOneTurn('device');
  await tab.act('regenerate');
  await expectOnlyHere(server, tab, ['One', 'Reply 1', 'Reply 2']);
});

describe.each(STORES)('under %s', (savedBy) => {
  test('the line that an edit replaced is listed', async () => {
    const { server, tab } = await afterOneTurn(savedBy);
    await tab.send({ messageId: tab.message('One').id, text: 'New' });
    await expectOnlyHere(server, tab, ['One', 'Reply 1']);
  });

  test('the reply that a regeneration replaced is listed', async () => {
    const { server, tab } = await afterOneTurn(savedBy);
    await tab.act('regenerate');
    await expectOnlyHere(server, tab, ['Reply 1']);
  });

  test('a message that the store has lost is listed', async () => {
    const { server, tab } = await afterOneTurn(savedBy);
    server.rows().pop();
    await tab.act('refetch');
    await expectOnlyHere(server, tab, ['Reply 1']);
  });

  test('nothing is listed if the store has it all', async () => {
    const { server, tab } = await afterOneTurn(savedBy);
    await expectOnlyHere(server, tab, []);
  });
});
