// A save that inserts is repeated only on proof that the store lacks the row.

import { describe, expect, test } from 'vitest';
import { pass, SECOND, settle, sleep } from './support/clock.ts';
import { confirmed } from './support/messages.ts';
import { fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { status } from './support/wire.ts';

/** A store whose saves insert under the message's id, behind an app's two functions. */
async function openInserting(habits, options = {}) {
  const server = fakeServer(habits);
  server.on.save = ({ body }) => void server.rows().push(body);
  const { loadMessages, saveMessage } = server;
  return { server, tab: await openTab(server.backend({ loadMessages, saveMessage, ...options })) };
}

function cachedFor(ms) {
  let [copy, expires] = [[], 0];
  return (rows) => {
    if (Date.now() >= expires) [copy, expires] = [structuredClone(rows), Date.now() + ms];
    return copy;
  };
}

describe.each(['both', 'client'])('under %s, one turn leaves two rows', (savedBy) => {
  test.each([10, 60, 80])('though reads are cached for %i s', async (seconds) => {
    const { server, tab } = await openInserting({ savedBy, page: cachedFor(seconds * SECOND) });
    await tab.send('Hello');
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test('though reads are cached, and the page is reloaded meanwhile', async () => {
    const { server, tab } = await openInserting({ savedBy, page: cachedFor(60 * SECOND) });
    tab.chat.sendMessage('Hello');
    await pass(20 * SECOND);
    const later = await tab.reload();
    await settle();
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
    expect(later.states()).toEqual(confirmed(2));
  });
});

describe('a save that inserts', () => {
  test('is not repeated once acknowledged, however long reads lack the row', async () => {
    const { server, tab } = await openInserting({ savedBy: 'client', page: () => [] });
    await tab.send('Hello');
    await tab.reload();
    await settle();
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
  });

  test.each([
    ['is lost', () => Promise.reject(new TypeError('Failed to fetch'))],
    ['is a 504', () => status(504)],
  ])('is not repeated while reads are cached, if its answer %s', async (_, answer) => {
    const { server, tab } = await openInserting({
      savedBy: 'client',
      page: cachedFor(60 * SECOND),
    });
    server.once('save', ({ body }) => server.rows().push(body) && answer());
    await tab.send('Hello');
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test('is not repeated while it is merely slow', async () => {
    const { server, tab } = await openInserting({ savedBy: 'client' });
    server.once('save', ({ body }) => sleep(50 * SECOND).then(() => server.rows().push(body)));
    await tab.send('Hello');
    expect(server.texts().toSorted()).toEqual(['Hello', 'Reply 1']);
  });

  test('is repeated after a definite failure', async () => {
    const { server, tab } = await openInserting({ savedBy: 'client' });
    server.once('save', () => status(503));
    tab.chat.sendMessage('Hello');
    await pass(20 * SECOND);
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
  });
});

describe('a reply that the server really did not store', () => {
  const habits = { savedBy: 'both', keep: (message) => (message.role === 'user' ? message : []) };

  test('is inserted once it has been absent for 90 s', async () => {
    const { server, tab } = await openInserting(habits);
    tab.chat.sendMessage('Hello');
    await pass(85 * SECOND);
    expect(server.texts()).toEqual(['Hello']);
    await settle();
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test.each(['freshReads', 'idempotentSaves'])('is saved sooner with %s', async (fact) => {
    const { server, tab } = await openInserting(habits, { [fact]: true });
    tab.chat.sendMessage('Hello');
    await pass(30 * SECOND);
    expect(server.texts()).toEqual(['Hello', 'Reply 1']);
  });
});
