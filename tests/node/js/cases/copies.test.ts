// Exporting a thread, and importing it as another.

import { describe, expect, test } from 'vitest';
import { done, settle } from './support/clock.ts';
import { confirmed, textsOf } from './support/messages.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';

const TURNS = ['One', 'Reply 1', 'Two', 'Reply 2'];

async function importAs(id, { client }, data) {
  const copy = client.thread(id);
  copy.subscribe(() => {});
  await done(client.importThread(id, JSON.parse(JSON.stringify(data))));
  await settle();
  return copy.getSnapshot().messages;
}

describe.each(['client', 'both'])('under %s, on a store keyed by message id alone,', (savedBy) => {
  async function begin() {
    const server = fakeServer({ savedBy, keyedByIdAlone: true });
    const tab = await openTab(server.backend());
    await tab.send('One', 'Two');
    return { server, tab, data: await done(tab.client.exportThread('t1')) };
  }

  test('a copy leaves two whole threads', async () => {
    const { server, tab, data } = await begin();
    const copy = await importAs('t2', tab, data);
    expect(server.texts('t1')).toEqual(TURNS);
    expect(server.texts('t2')).toEqual(TURNS);
    expect(copy.map(({ save }) => save.state)).toEqual(confirmed(4));
    await tab.act('refetch');
    expect(tab.texts()).toEqual(TURNS);
  });

  test('a copy that is made on another device leaves two whole threads', async () => {
    const { server, tab, data } = await begin();
    await importAs('t2', await tab.moveToNewDevice(), data);
    expect([server.texts('t1'), server.texts('t2')]).toEqual([TURNS, TURNS]);
  });

  test('importing again adds nothing, to the copy or to the original', async () => {
    const { server, tab, data } = await begin();
    for (const id of ['t2', 't2', 't1'])
      expect(textsOf(await importAs(id, tab, data))).toEqual(TURNS);
    expect([server.texts('t1'), server.texts('t2')]).toEqual([TURNS, TURNS]);
  });
});

test.each(EVERY_SAVED_BY)(
  'an export right after a send imports whole, under %s',
  async (savedBy) => {
    const tab = await openTab(fakeServer({ savedBy }).backend());
    const data = await done(tab.chat.sendMessage('One').then(() => tab.client.exportThread('t1')));
    const copy = await importAs('t2', tab, data);
    expect(textsOf(copy)).toEqual(['One', 'Reply 1']);
    expect(copy.map(({ outcome }) => outcome)).toEqual(['complete', 'complete']);
  },
);

test('a copy has every version, and they can be switched between', async () => {
  const server = fakeServer({ savedBy: 'both', keyedByIdAlone: true });
  const tab = await openTab(server.backend());
  await tab.send('One');
  await tab.act('regenerate');
  const copy = await importAs('t2', tab, await done(tab.client.exportThread('t1')));
  const chat = tab.client.thread('t2');
  await done(chat.switchVersion(copy[1].id, 0));
  chat.sendMessage('Two');
  await settle();
  expect(server.texts('t2')).toEqual(['One', 'Reply 1', 'Two', 'Reply 3']);
  expect(server.texts('t1')).toEqual(['One', 'Reply 2']);
});
