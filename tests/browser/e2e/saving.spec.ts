import { expect, OTHER_REPLY, REPLY, saved, test, until } from './support/fixtures.ts';

const UNSAVED = { text: REPLY, outcome: 'complete', state: 'unsaved', onDevice: true };

test('An append fails once', async ({ server, open }) => {
  server.say(REPLY);
  server.faults.set({ saveFails: 1 });
  const tab = await open({ savedBy: 'client' });
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), saved(REPLY));
  expect(tab.witness.statesOf(REPLY).slice(-2)).toEqual(['retrying', 'confirmed']);
  expect(server.texts()).toEqual(['Tea?', REPLY]);
});

test('An append commits but its response is lost', async ({ server, open }) => {
  server.say(REPLY);
  server.faults.set({ saveResponseLost: true });
  const tab = await open({ savedBy: 'client' });
  const loss = tab.page.waitForEvent('requestfailed', (request) =>
    Boolean(request.method() === 'PUT' && request.postData().includes(REPLY)),
  );
  await tab.send('Tea?');
  await loss;
  await tab.shows(saved('Tea?'), saved(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
});

test('An append is acknowledged but not stored', async ({ server, open }) => {
  server.say(REPLY);
  server.faults.set({ saveIgnored: true });
  const tab = await open({ savedBy: 'client' });
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), UNSAVED);
  await tab.reload();
  await tab.shows(saved('Tea?'), UNSAVED);
  expect(tab.witness.statesOf(REPLY)).not.toContain('confirmed');
  expect(server.texts()).toEqual(['Tea?']);
});

test.describe('The server streams a reply and never stores it', () => {
  test.beforeEach(({ server }) => {
    server.say(REPLY);
    server.faults.set({ replyNotStored: true });
  });

  test("'both': repaired", async ({ server, open }) => {
    const tab = await open({ savedBy: 'both' });
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), saved(REPLY));
    expect(tab.count(/^PUT/)).toBe(1);
    expect(server.texts()).toEqual(['Tea?', REPLY]);
  });

  test("'server': unsaved, kept on the device, nothing written", async ({ server, open }) => {
    const tab = await open({ savedBy: 'server' });
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), UNSAVED);
    await tab.reload();
    await tab.shows(saved('Tea?'), UNSAVED);
    expect(tab.count(/^PUT/)).toBe(0);
    expect(server.texts()).toEqual(['Tea?']);
  });
});

test.describe('The server saves late, or a read is stale', () => {
  test("late, under 'server'", async ({ server, open }) => {
    server.say(REPLY);
    server.faults.set({ saveLate: true });
    const tab = await open({ savedBy: 'server' });
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), UNSAVED);
    server.faults.set({ saveLate: false });
    await tab.shows(saved('Tea?'), saved(REPLY));
    expect(server.texts()).toEqual(['Tea?', REPLY]);
  });

  test("late, after the repair under 'both'", async ({ server, open }) => {
    server.say(REPLY);
    server.faults.set({ saveLate: true });
    const tab = await open({ savedBy: 'both' });
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), saved(REPLY));
    server.faults.set({ saveLate: false });
    await until(() => server.writes.filter(({ rows }) => rows.length > 1).length).toBe(2);
    await tab.reload();
    await tab.shows(saved('Tea?'), saved(REPLY));
    expect(server.texts()).toEqual(['Tea?', REPLY]);
  });

  test('stale before the reply is confirmed', async ({ server, open }) => {
    server.say(REPLY);
    server.faults.set({ staleRead: 1 });
    const tab = await open();
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), saved(REPLY));
    expect(server.faults.active()).toEqual([]);
    expect(tab.count(/^PUT/)).toBe(0);
    expect(server.texts()).toEqual(['Tea?', REPLY]);
  });

  test('one stale read removes nothing', async ({ server, open }) => {
    server.say(REPLY);
    const tab = await open();
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), saved(REPLY));
    server.faults.set({ staleRead: 1 });
    await tab.call('refetch');
    await until(() => server.faults.active()).toEqual([]);
    server.say(OTHER_REPLY);
    await tab.send('Coffee?');
    await tab.shows(saved('Tea?'), saved(REPLY), saved('Coffee?'), saved(OTHER_REPLY));
    expect(server.texts()).toEqual(['Tea?', REPLY, 'Coffee?', OTHER_REPLY]);
  });
});

test('A send on a thread longer than one page, to a server that saves `messages` wholesale', async ({
  server,
  open,
}) => {
  for (let turn = 1; turn <= 7; turn++) {
    server.seed('user', `Question ${turn}.`);
    server.seed('assistant', `Answer ${turn}.`);
  }
  const history = server.texts();
  server.say(REPLY);
  server.faults.set({ wholesale: 1 });
  const tab = await open({ savedBy: 'server', settings: { pageSize: 4 } });
  await tab.shows(...history.slice(-4));
  await tab.send('Tea?');
  await tab.shows(...[...history, 'Tea?', REPLY].map(saved));
  expect(server.faults.active(), 'faults that never struck').toEqual([]);
  expect(server.texts()).toEqual([...history, 'Tea?', REPLY]);
});
