// A prompt that the server refuses for good goes into no later request and no store.

import { describe, expect, test } from 'vitest';
import { settle } from './support/clock.ts';
import { EVERY_SAVED_BY, fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { status } from './support/wire.ts';

const BLOCKED = 'A forbidden word';

/** Refuses any turn whose request holds the text. */
function moderated(code, habits) {
  const server = fakeServer(habits);
  server.on.start = (request) =>
    JSON.stringify(request.body).includes(BLOCKED) ? status(code) : server.usual.start(request);
  return server;
}

function expectLeftOut(server, tab) {
  expect(server.posted().slice(1)).toEqual([['Harmless']]);
  expect(server.texts()).not.toContain(BLOCKED);
  expect(tab.texts()).toEqual([BLOCKED, 'Harmless', 'Reply 1']);
  expect(tab.states()).toEqual(['unsaved', 'confirmed', 'confirmed']);
}

describe.each(EVERY_SAVED_BY)('under %s, a harmless prompt works', (savedBy) => {
  test.each([400, 413, 422])('after one that got %i', async (code) => {
    const server = moderated(code, { savedBy });
    const tab = await openTab(server.backend());
    await tab.send(BLOCKED);
    expect(tab.snapshot().error).toMatchObject({ status: code });
    await tab.send('Harmless');
    expectLeftOut(server, tab);
  });

  test('after a refused one and a reload', async () => {
    const server = moderated(400, { savedBy });
    const first = await openTab(server.backend());
    await first.send(BLOCKED);
    const tab = await first.reload();
    await tab.send('Harmless');
    expectLeftOut(server, tab);
  });

  test('if it was queued behind the refused one', async () => {
    const server = moderated(400, { savedBy });
    const tab = await openTab(server.backend());
    tab.chat.sendMessage(BLOCKED);
    tab.chat.sendMessage('Harmless');
    await settle();
    if (!tab.message('Reply 1')) await tab.act('retry', tab.message('Harmless').id);
    expectLeftOut(server, tab);
  });
});

test('a refused prompt is in no regeneration of a later reply', async () => {
  const server = moderated(400, { wholesale: true });
  const tab = await openTab(server.backend());
  await tab.send(BLOCKED, 'Harmless');
  await tab.act('regenerate');
  expect(server.texts()).toEqual(['Harmless', 'Reply 2']);
});

test('a refused prompt is sent again if the user asks', async () => {
  const server = moderated(400, { savedBy: 'both' });
  const tab = await openTab(server.backend());
  await tab.send(BLOCKED);
  server.on.start = server.usual.start;
  await tab.act('retry', tab.last().id);
  expect(server.texts()).toEqual([BLOCKED, 'Reply 1']);
  expect(tab.states()).toEqual(['confirmed', 'confirmed']);
});

test.each(EVERY_SAVED_BY)('a refused prompt can be reworded, under %s', async (savedBy) => {
  const server = moderated(400, { savedBy });
  const tab = await openTab(server.backend());
  await tab.send('One', BLOCKED);
  await tab.send({ messageId: tab.last().id, text: 'Harmless' });
  expect(tab.texts()).toEqual(['One', 'Reply 1', 'Harmless', 'Reply 2']);
  expect(tab.states()).toEqual(Array(4).fill('confirmed'));
  expect(server.texts()).not.toContain(BLOCKED);
});

test.each(EVERY_SAVED_BY)('a refusal outlasts a retry that gets 429, under %s', async (savedBy) => {
  const server = fakeServer({ savedBy });
  const tab = await openTab(server.backend());
  server.once('start', () => status(400));
  await tab.send('Forbidden');
  server.once('start', () => status(429));
  await tab.act('retry', tab.last().id);
  await tab.send('Harmless');
  expect(server.posted().at(-1)).toEqual(['Harmless']);
});
