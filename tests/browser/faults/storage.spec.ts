// Storage that fails. The chat goes on, the snapshot says so, and no other record is lost.

import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  contentsOf,
  dumpDatabase,
  occupyDatabase,
  plant,
  putRecords,
  readUnsaved,
  recordsOf,
  trackConnections,
} from './support/database.ts';
import {
  CUT,
  expect,
  OTHER_REPLY,
  REPLY,
  saved,
  startOf,
  test,
  textOf,
  until,
} from './support/fixtures.ts';
import { devTools } from './support/mishaps.ts';

const IMPATIENT = { journalTimeoutMs: 500, maxAttempts: 10_000 };
const onlyStored = (text) => ({ ...saved(text), onDevice: false });
const kept = (text) => ({ ...saved(text), onDevice: true });
const errorOf = (tab) => until(() => tab.snapshot.error);
const storageError = (text) => ({ code: 'storage', message: expect.stringMatching(text) });

/** A closed tab has left a reply that only the device has. */
async function leaveUnsaved(server, open) {
  server.faults.set({ saveFails: true });
  server.say(REPLY);
  const tab = await open({ savedBy: 'client' });
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), { text: REPLY, state: 'unsaved', onDevice: true });
  await until(() => tab.ask('isSafeToLeave')).toBe(true);
  await tab.page.close();
  server.faults.set({ saveFails: false });
}

test('missing: nothing is said to be kept, even where a bundler imitates Node', async ({
  context,
  server,
  open,
}) => {
  await context.addInitScript(() => {
    delete window.indexedDB;
    window.process = { env: {}, versions: { node: '22.0.0' } };
  });
  server.say(REPLY);
  const tab = await open({ savedBy: 'device' });
  await tab.send('Tea?');

  await tab.shows(...['Tea?', REPLY].map((text) => ({ text, state: 'unsaved', onDevice: false })));
  await errorOf(tab).toMatchObject(storageError(/no IndexedDB/));
});

test('denied: the chat is saved to the server, and says that the device has no copy', async ({
  server,
  open,
  profile,
  launchOnDisk,
}) => {
  // Chromium's setting "Don't allow sites to save data on your device".
  const preferences = { profile: { default_content_setting_values: { cookies: 2 } } };
  await mkdir(join(profile, 'Default'));
  await writeFile(join(profile, 'Default/Preferences'), JSON.stringify(preferences));
  const strict = await launchOnDisk();
  server.say(REPLY);
  server.say(OTHER_REPLY);
  const tab = await open({ savedBy: 'client' }, strict);
  await tab.send('Tea?');
  await tab.shows(onlyStored('Tea?'), onlyStored(REPLY));
  await errorOf(tab).toMatchObject(storageError(/denied/));
  expect(await tab.ask('isSafeToLeave')).toBe(true);

  const local = await open({ savedBy: 'device', thread: 't2' }, strict);
  await local.send('Coffee?');
  const exposed = { state: 'unsaved', onDevice: false, reason: expect.stringMatching(/denied/) };
  await local.shows({ text: 'Coffee?', ...exposed }, { text: OTHER_REPLY, ...exposed });
  expect(await local.ask('isSafeToLeave')).toBe(false);
});

test('hanging: the chat goes on, and the device catches up afterwards', async ({
  server,
  open,
  bystander,
}) => {
  const release = server.hold(REPLY);
  const tab = await open({ savedBy: 'client', settings: IMPATIENT });
  const vacate = await occupyDatabase(bystander);

  await tab.send('Tea?');
  release();
  await tab.shows(onlyStored('Tea?'), onlyStored(REPLY));
  await errorOf(tab).toMatchObject({ code: 'storage' });
  await vacate();

  await tab.shows(kept('Tea?'), kept(REPLY));
  await errorOf(tab).toBeUndefined();
  await tab.reload();
  await tab.shows(kept('Tea?'), kept(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect(tab.count(/^POST/)).toBe(1);
});

test('hanging from the start: what the device holds is merged in, not overwritten', async ({
  server,
  open,
  bystander,
}) => {
  await leaveUnsaved(server, open);
  const vacate = await occupyDatabase(bystander);
  server.say(OTHER_REPLY);

  const tab = await open({ savedBy: 'client', settings: IMPATIENT });
  await tab.send('Coffee?');
  await tab.shows(...['Tea?', 'Coffee?', OTHER_REPLY].map(onlyStored));
  await vacate();

  const texts = ['Tea?', REPLY, 'Coffee?', OTHER_REPLY];
  await tab.shows(...texts.map(kept));
  expect(server.texts()).toEqual(texts);
});

const MISHAPS = {
  closed: (page) => page.evaluate(() => window.closeConnections()),
  'cleared by the browser': (page) =>
    devTools(page, 'Storage.clearDataForOrigin', {
      origin: new URL(page.url()).origin,
      storageTypes: 'indexeddb',
    }),
  'deleted by the site': (page) =>
    page.evaluate(
      () =>
        new Promise((resolve) =>
          indexedDB.deleteDatabase('replykeep').addEventListener('success', resolve),
        ),
    ),
};

for (const [fate, strike] of Object.entries(MISHAPS)) {
  test(`${fate} in mid-reply: the whole thread is on the device afterwards`, async ({
    context,
    server,
    open,
  }) => {
    await trackConnections(context);
    server.say(OTHER_REPLY);
    const release = server.hold(REPLY);
    const tab = await open({ savedBy: 'device' });
    await tab.send('Coffee?');
    await tab.send('Tea?');
    release(CUT);
    await tab.journals(startOf(REPLY));

    await strike(tab.page);
    release();

    const thread = ['Coffee?', OTHER_REPLY, 'Tea?', REPLY].map(kept);
    await tab.shows(...thread);
    await errorOf(tab).toBeUndefined();
    await tab.reload();
    await tab.shows(...thread);
    expect(server.modelCalls).toHaveLength(2);
  });
}

test('emptied between visits: the thread comes from the store, and nothing is deleted', async ({
  server,
  open,
  bystander,
}) => {
  server.say(REPLY);
  const before = await open({ savedBy: 'client' });
  await before.send('Tea?');
  await before.shows(kept('Tea?'), kept(REPLY));
  await before.page.close();
  await MISHAPS['cleared by the browser'](bystander);
  expect(await recordsOf(bystander)).toEqual([]);

  const tab = await open({ savedBy: 'client' });

  await tab.shows(kept('Tea?'), kept(REPLY));
  expect(tab.count(/^(PUT|POST|DELETE)/)).toBe(0);
});

for (const [damage, fields] of Object.entries({
  'is cut short': { json: '{"id":' },
  'is not text': { json: new Uint8Array(4), version: 'one' },
  'is of a later format': { version: 3 },
})) {
  test(`a record that ${damage} is reported and left alone, and costs no other`, async ({
    server,
    open,
    bystander,
  }) => {
    await leaveUnsaved(server, open);
    const options = { savedBy: 'device', thread: 't2' };
    server.say(OTHER_REPLY);
    const before = await open(options);
    await before.send('Coffee?');
    await before.shows(kept('Coffee?'), kept(OTHER_REPLY));
    await before.page.close();
    const record = (await recordsOf(bystander)).find(({ json }) => json.includes('Coffee?'));
    const damaged = { ...record, ...fields };
    await putRecords(bystander, damaged);

    const tab = await open(options);
    await tab.shows(kept(OTHER_REPLY));
    await errorOf(tab).toMatchObject(storageError(/damaged/));
    server.say('Squeeze two oranges.');
    await tab.send('Juice?');
    await tab.shows(...[OTHER_REPLY, 'Juice?', 'Squeeze two oranges.'].map(kept));

    expect(await recordsOf(bystander)).toContainEqual(damaged);
    expect(await contentsOf(bystander)).toContain(REPLY);
  });
}

test('blocked by an older tab: the chat goes on, and is kept once that tab closes', async ({
  context,
  server,
  open,
  bystander,
}) => {
  await leaveUnsaved(server, open);
  const older = await context.newPage();
  await older.goto(bystander.url());
  await older.evaluate(async () => {
    window.stubborn = indexedDB.open('replykeep');
    await new Promise((resolve) => window.stubborn.addEventListener('success', resolve));
  });
  // No release upgrades the database yet, so the bystander asks to. Later openings queue behind.
  await bystander.evaluate(async () => {
    const upgrade = indexedDB.open('replykeep', 2);
    upgrade.onupgradeneeded = () => upgrade.transaction.abort();
    await new Promise((resolve) => upgrade.addEventListener('blocked', resolve));
  });

  server.say(OTHER_REPLY);
  const tab = await open({ savedBy: 'client', thread: 't2', settings: IMPATIENT });
  await tab.send('Coffee?');
  await tab.shows(onlyStored('Coffee?'), onlyStored(OTHER_REPLY));
  await errorOf(tab).toMatchObject({ code: 'storage' });
  await older.close();

  await tab.shows(kept('Coffee?'), kept(OTHER_REPLY));
  await until(() => server.texts('t1')).toEqual(['Tea?', REPLY]);
});

test('upgraded by a newer release: an open tab gives way, goes on, and changes nothing', async ({
  server,
  open,
  bystander,
}) => {
  server.faults.set({ saveFails: true });
  server.say(REPLY);
  const tab = await open({ savedBy: 'client' });
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), { text: REPLY, state: 'unsaved', onDevice: true });

  const stores = [{ name: 'novelties', keyPath: 'id', records: [{ id: 1 }] }];
  await plant(bystander, { version: 2, stores });
  const upgraded = await dumpDatabase(bystander);
  server.faults.set({ saveFails: false });
  server.say(OTHER_REPLY);
  await tab.send('Coffee?');
  await tab.shows('Tea?', REPLY, onlyStored('Coffee?'), onlyStored(OTHER_REPLY));
  await errorOf(tab).toMatchObject(storageError(/version/));
  const rolledBack = await open({ savedBy: 'client', thread: 't2' });
  await errorOf(rolledBack).toMatchObject(storageError(/version/));

  expect(await dumpDatabase(bystander)).toEqual(upgraded);
  expect((await readUnsaved(bystander)).map(({ message }) => textOf(message))).toEqual([REPLY]);
});

test('a thread whose work a newer release wrote is left alone, and the chat goes on', async ({
  server,
  open,
  bystander,
}) => {
  await leaveUnsaved(server, open);
  const work = (await recordsOf(bystander)).find(({ kind }) => kind === 'work');
  await putRecords(bystander, { ...work, version: 3 });
  const records = await recordsOf(bystander);

  server.say(OTHER_REPLY);
  const tab = await open({ savedBy: 'client' });
  await errorOf(tab).toMatchObject(storageError(/later version/));
  await tab.send('Coffee?');

  await tab.shows('Tea?', REPLY, onlyStored('Coffee?'), onlyStored(OTHER_REPLY));
  expect(await recordsOf(bystander)).toEqual(records);
});
