import { contentsOf, recordsOf, trackConnections } from './support/database.ts';
import {
  CUT,
  expect,
  OTHER_REPLY,
  REPLY,
  saved,
  startOf,
  summaryOf,
  test,
  total,
  until,
} from './support/fixtures.ts';
import { freeze, goOffline } from './support/mishaps.ts';

test('switching accounts parks the work of one until it is back', async ({
  context,
  server,
  open,
}) => {
  const tab = await open({ account: 'ada' });
  await goOffline(context);
  await tab.send('Tea?');

  await tab.switchTo('bob', 't1');
  await context.setOffline(false);
  await tab.shows();
  await tab.show('t2');
  server.say(OTHER_REPLY);
  await tab.send('Coffee?');
  await tab.shows(saved('Coffee?'), saved(OTHER_REPLY));
  expect(await tab.ask('listUnsaved')).toEqual([]);
  expect(server.texts('t1')).toEqual([]);

  server.say(REPLY);
  await tab.switchTo('ada', 't3');
  await until(() => server.texts('t1')).toEqual(['Tea?', REPLY]);
  expect(tab.count(/^POST/)).toBe(2);
});

test('a tab of another account sees nothing of a live reply', async ({ server, open }) => {
  server.faults.set({ stockRoute: true });
  server.say(REPLY);
  server.say(OTHER_REPLY);
  const ada = await open({ account: 'ada', savedBy: 'device' });
  const bob = await open({ account: 'bob', savedBy: 'device' });

  await ada.send('Tea?');
  await ada.shows(saved('Tea?'), saved(REPLY));
  await bob.send('Coffee?');

  await bob.shows(saved('Coffee?'), saved(OTHER_REPLY));
  await ada.shows(saved('Tea?'), saved(REPLY));
});

test('logout reports what is unsaved, then purges the account in every tab', async ({
  server,
  open,
}) => {
  const ada = { account: 'ada@example.org', savedBy: 'client' };
  const JUICE = 'Squeeze two oranges.';
  server.faults.set({ saveFails: true });
  server.say(JUICE);
  server.say(OTHER_REPLY);
  const release = server.hold(REPLY);
  const bob = await open({ account: 'bob', savedBy: 'device', thread: 't3' });
  await bob.send('Juice?');
  await bob.shows(saved('Juice?'), saved(JUICE));
  const closed = await open({ ...ada, thread: 't2' });
  await closed.send('Coffee?');
  await closed.shows(saved('Coffee?'), { text: OTHER_REPLY, state: 'unsaved', onDevice: true });
  await closed.page.close();
  const tabs = [await open(ada), await open(ada)];
  await tabs[0].send('Tea?');
  release(CUT);
  for (const tab of tabs) await tab.shows(saved('Tea?'), startOf(REPLY));
  const isBobs = ({ account }) => account === 'bob';
  const bobsRecords = (await recordsOf(bob.page)).filter(isBobs);

  for (const tab of tabs) tab.witness.expectRemoval('Tea?', REPLY);
  const { unsaved, error } = await tabs[1].ask('logout');
  release();

  expect(error).toBeUndefined();
  expect(summaryOf(unsaved).sort()).toEqual([
    ['t1', startOf(REPLY)],
    ['t2', OTHER_REPLY],
  ]);
  for (const tab of tabs) {
    await tab.shows();
    await until(() => tab.events()).toContainEqual({ type: 'logout' });
    await tab.send('Too late');
  }
  const records = await recordsOf(bob.page);
  expect(records.filter(isBobs)).toEqual(bobsRecords);
  expect(records.filter((it) => !isBobs(it))).toMatchObject([{ kind: 'logout' }]);
  expect(JSON.stringify(records)).not.toContain(ada.account);
  await bob.shows(saved('Juice?'), saved(JUICE));
  expect(server.modelCalls).toHaveLength(3);
});

test('logout reports all that is unsaved, though the connection was closed meanwhile', async ({
  context,
  server,
  open,
}) => {
  await trackConnections(context);
  server.faults.set({ saveFails: true });
  server.say(REPLY);
  // Under 'server' a missing reply leaves no work, so no other tab has cause to load its thread.
  const before = await open({ savedBy: 'server', settings: { longestTurnMs: 500 } });
  await before.send('Tea?');
  await before.shows(saved('Tea?'), { text: REPLY, state: 'unsaved', onDevice: true });
  await until(() => contentsOf(before.page)).not.toMatch(/unsettled\W+true/);
  await before.page.close();
  const tab = await open({ savedBy: 'server', thread: 't2' });

  const { unsaved } = await tab.page.evaluate(() => {
    window.closeConnections();
    return window.client.logout();
  });

  expect(summaryOf(unsaved)).toEqual([['t1', REPLY]]);
});

test('a tab that slept through a logout does not refill the device', async ({ server, open }) => {
  const release = server.hold(REPLY);
  const options = { account: 'ada', savedBy: 'device' };
  const [sleeper, other] = [await open(options), await open(options)];
  await sleeper.send('Tea?');
  release(CUT);
  await other.shows('Tea?', startOf(REPLY));
  // A page in the back/forward cache is not told what it missed, and nor is this one.
  await other.page.evaluate(() => {
    BroadcastChannel.prototype.postMessage = () => {};
  });

  const thaw = await freeze(sleeper.page);
  for (const tab of [sleeper, other]) tab.witness.expectRemoval('Tea?', REPLY);
  await other.ask('logout');
  release();
  await thaw();

  await until(() => sleeper.events()).toContainEqual({ type: 'logout' });
  await sleeper.shows();
  expect(await recordsOf(other.page)).toMatchObject([{ kind: 'logout' }]);
});

test('an account that has logged out can log in again, and keep new threads', async ({
  server,
  open,
}) => {
  server.say(REPLY);
  server.say(OTHER_REPLY);
  const tab = await open({ account: 'ada', savedBy: 'device' });
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), saved(REPLY));
  tab.witness.expectRemoval('Tea?', REPLY);

  await tab.page.evaluate(() => void window.client.logout());
  await tab.switchTo('ada', 't1');
  await tab.send('Coffee?');

  await tab.shows(saved('Coffee?'), saved(OTHER_REPLY));
  await tab.reload();
  await tab.shows(saved('Coffee?'), saved(OTHER_REPLY));
});

/** Puts a login in front of the example server, and a host that renews tokens in the page. */
async function requireToken(context) {
  const login = { token: 'secret-1', refusals: 0, renewals: [] };
  await context.route('**/api/chat{,/**}', (route) => {
    if (route.request().headers().authorization === login.token) return route.fallback();
    login.refusals += 1;
    return route.fulfill({ status: 401 });
  });
  await context.exposeFunction(
    'fetchToken',
    () => new Promise((resolve, reject) => login.renewals.push({ resolve, reject })),
  );
  await context.addInitScript((token) => {
    window.headers = () => ({ authorization: token });
    window.renewAuth = async () => {
      token = await window.fetchToken();
    };
  }, login.token);
  return login;
}

test('a token that expires in mid-reply is renewed once, and is never stored', async ({
  context,
  server,
  open,
}) => {
  const login = await requireToken(context);
  const release = server.hold(REPLY);
  // One attempt is enough only if a refusal spends none.
  const tab = await open({ savedBy: 'client', settings: { maxAttempts: 1 } });
  const headers = { 'x-turn-key': 'secret-of-the-turn' };
  await tab.page.evaluate((headers) => void window.chat.sendMessage('Tea?', { headers }), headers);
  release(CUT);
  await tab.shows(saved('Tea?'), { text: startOf(REPLY), onDevice: true });
  expect(await contentsOf(tab.page)).not.toContain('secret');

  login.token = 'secret-2';
  release();
  await until(() => login.renewals.length).toBe(1);
  await tab.shows(saved('Tea?'), { text: REPLY, state: 'pending', onDevice: true });
  expect(await contentsOf(tab.page)).not.toContain('secret');
  const refusals = login.refusals;
  await tab.call('refetch');
  login.renewals[0].resolve(login.token);

  await tab.shows(saved('Tea?'), saved(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect([login.renewals.length, login.refusals]).toEqual([1, refusals]);
  expect(await tab.events()).toEqual([{ type: 'setback', code: 'auth' }, { type: 'recovered' }]);
  expect(JSON.stringify(await context.storageState({ indexedDB: true }))).not.toContain('secret');
});

test('when renewal fails the reply is kept as unsaved, and retry asks again', async ({
  context,
  server,
  open,
}) => {
  const login = await requireToken(context);
  const release = server.hold(REPLY);
  const tab = await open({ savedBy: 'client' });
  await tab.send('Tea?');
  release(CUT);
  await tab.shows(saved('Tea?'), startOf(REPLY));

  login.token = 'secret-2';
  release();
  await until(() => login.renewals.length).toBe(1);
  login.renewals[0].reject(new Error('The user closed the login window.'));
  await tab.shows(saved('Tea?'), { text: REPLY, state: 'unsaved', onDevice: true });
  expect(await tab.events()).toContainEqual({ type: 'unsaved', code: 'auth' });

  await tab.call('retry', tab.snapshot.messages[1].id);
  await until(() => login.renewals.length).toBe(2);
  login.renewals[1].resolve(login.token);
  await tab.shows(saved('Tea?'), saved(REPLY));
});

test('a temporary thread leaves nothing on the device, in the store or in other tabs', async ({
  server,
  open,
}) => {
  const release = server.hold(REPLY);
  const tab = await open({ savedBy: 'client' });
  const other = await open({ savedBy: 'client' });
  await tab.show('private', { temporary: true });

  await tab.send('Tea?');
  release(CUT);
  await tab.shows({ text: 'Tea?', onDevice: false }, { text: startOf(REPLY), onDevice: false });
  await tab.show('private', { temporary: false });
  release();
  await tab.shows('Tea?', { text: REPLY, outcome: 'complete', onDevice: false });

  expect(await tab.ask('listUnsaved')).toEqual([]);
  expect(await tab.ask('isSafeToLeave')).toBe(true);
  expect(await contentsOf(other.page)).not.toMatch(/private|Tea\?|Warm the pot/);
  await other.show('private');
  expect(other.witness.snapshots.flatMap(({ messages }) => messages)).toEqual([]);
  expect([server.texts('private'), total([tab, other], /^PUT/)]).toEqual([[], 0]);
});
