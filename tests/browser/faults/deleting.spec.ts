import { contentsOf } from './support/database.ts';
import { CUT, expect, REPLY, saved, startOf, test, total, until } from './support/fixtures.ts';
import { delay, goOffline } from './support/mishaps.ts';

const WORDS = /Tea\?|Warm the pot/;

/** Two tabs on a thread whose reply is still to be saved. */
async function withSavePending(server, open, settings = {}) {
  server.faults.set({ saveFails: true });
  server.say(REPLY);
  const options = { savedBy: 'client', settings: { maxAttempts: 10_000, ...settings } };
  const tabs = [await open(options), await open(options)];
  await tabs[0].send('Tea?');
  for (const tab of tabs) await tab.shows(saved('Tea?'), { text: REPLY, state: 'retrying' });
  for (const tab of tabs) tab.witness.expectRemoval('Tea?', REPLY);
  return tabs;
}

test('deleting a thread beats a save that another tab is retrying', async ({ server, open }) => {
  const tabs = await withSavePending(server, open);

  await tabs[1].ask('deleteThread', 't1');

  for (const tab of tabs) await tab.shows();
  await until(() => server.store.isDeleted('t1')).toBe(true);
  expect(await contentsOf(tabs[0].page)).not.toMatch(WORDS);
  expect(await tabs[0].ask('listUnsaved')).toEqual([]);
});

test('forget beats a save that another tab is retrying, and asks nothing of the server', async ({
  server,
  open,
}) => {
  // The store keeps the prompt, which shows again once this span is over.
  const tabs = await withSavePending(server, open, { absentSpanMs: 600_000 });

  await tabs[1].ask('forget', 't1');
  for (const tab of tabs) await tab.shows();
  const saves = total(tabs, /^PUT/);
  await tabs[0].reload();

  await tabs[0].shows();
  expect(await tabs[0].ask('listUnsaved')).toEqual([]);
  expect(await contentsOf(tabs[0].page)).not.toMatch(WORDS);
  expect([total(tabs, /^PUT/), total(tabs, /^DELETE/)]).toEqual([saves, 0]);
});

test('forget in mid-reply lets no later text onto the device', async ({ server, open }) => {
  server.faults.set({ stockRoute: true });
  const release = server.hold(REPLY);
  const tabs = [await open({ savedBy: 'device' }), await open({ savedBy: 'device' })];
  await tabs[0].send('Tea?');
  release(CUT);
  for (const tab of tabs) await tab.shows('Tea?', startOf(REPLY));
  for (const tab of tabs) tab.witness.expectRemoval('Tea?', REPLY);

  await tabs[1].ask('forget', 't1');
  release(3);

  for (const tab of tabs) await tab.shows();
  await until(() => server.modelCalls[0].abortSignal.aborted).toBe(true);
  await tabs[0].page.close();
  expect(await contentsOf(tabs[1].page)).not.toMatch(WORDS);
});

test('discarding a reply beats its save, which another tab has on the wire', async ({
  context,
  server,
  open,
}) => {
  const release = server.hold(REPLY);
  const tabs = [await open({ savedBy: 'client' }), await open({ savedBy: 'client' })];
  await tabs[0].send('Tea?');
  await tabs[0].shows(saved('Tea?'));
  const save = await delay(context, 'PUT', '**/messages/*');
  release();
  await save.arrived;
  for (const tab of tabs) await tab.shows('Tea?', REPLY);
  for (const tab of tabs) tab.witness.expectRemoval(REPLY);

  await tabs[1].call('discard', tabs[1].snapshot.messages[1].id);
  for (const tab of tabs) await tab.shows(saved('Tea?'));
  expect(total(tabs, /^DELETE/)).toBe(0);
  save.release();

  await until(() => server.writes.map(({ rows }) => rows.length)).toEqual([1, 2, 1]);
  await tabs[0].reload();
  await tabs[0].shows(saved('Tea?'));
  expect(await contentsOf(tabs[0].page)).not.toContain('Warm the pot');
});

test('a thread deleted offline sends no waiting prompt, and is deleted after a reload', async ({
  context,
  server,
  open,
}) => {
  server.seed('user', 'Hello');
  const tab = await open();
  await goOffline(context);
  await tab.send('Tea?');
  await tab.shows('Hello', { text: 'Tea?', onDevice: true });
  tab.witness.expectRemoval('Hello', 'Tea?');

  await tab.ask('deleteThread', 't1');
  await until(() => tab.ask('isSafeToLeave')).toBe(true);
  await tab.reload();
  await context.setOffline(false);

  await until(() => server.store.isDeleted('t1')).toBe(true);
  await tab.shows();
  expect(tab.count(/^POST/)).toBe(0);
});
