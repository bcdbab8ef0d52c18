// How much the device keeps, and what happens when it has no more room.

import { randomBytes } from 'node:crypto';
import { contentsOf, recordsOf } from './support/database.ts';
import { expect, OTHER_REPLY, REPLY, saved, test, until } from './support/fixtures.ts';
import { devTools } from './support/mishaps.ts';

/** Random, because Chromium compresses what it stores. */
const filler = (bytes) => randomBytes(bytes / 2).toString('hex');

/** Chromium remembers a site's free space for a while, so this must come before any write. */
function setQuota(page, quotaSize) {
  const { origin } = new URL(page.url());
  return devTools(page, 'Storage.overrideQuotaForOrigin', { origin, quotaSize });
}

/** How the first prompt begins is the thread's title, which outlives the copy of that prompt. */
const endOf = (text) => text.slice(-40);

function seedHistory(server, count, bytes) {
  const texts = Array.from({ length: count }, (_, index) => `Old ${index}: ${filler(bytes)}`);
  for (const text of texts) server.seed('user', text);
  return texts;
}

test('full: a reply too big for the device is shown whole and saved to the server', async ({
  server,
  open,
  bystander,
}) => {
  await setQuota(bystander, 300_000);
  const reply = `${REPLY} ${filler(600_000)} The end.`;
  server.say(OTHER_REPLY);
  const local = await open({ savedBy: 'device', thread: 't2' });
  await local.send('Coffee?');
  await local.shows(saved('Coffee?'), saved(OTHER_REPLY));
  server.say(reply);
  const tab = await open({ savedBy: 'client' });

  await tab.send('Tea?');

  await tab.shows(saved('Tea?'), saved(reply));
  await until(() => tab.events()).toContainEqual({ type: 'error', code: 'storage' });
  await tab.shows('Tea?', { onDevice: false });
  expect(server.texts()).toEqual(['Tea?', reply]);
  await local.reload();
  await local.shows(saved('Coffee?'), saved(OTHER_REPLY));
});

test('full: copies of stored messages make way for a reply that is not stored', async ({
  server,
  open,
  launchOnDisk,
}) => {
  const browser = await launchOnDisk();
  const [bystander] = browser.pages();
  await bystander.goto(`${server.url}/tests/browser/e2e/support/bare.html`);
  await setQuota(bystander, 1_000_000);
  // Records of this size are files of their own, whose space is free as soon as they are deleted.
  const history = seedHistory(server, 4, 200_000);
  const tab = await open({ savedBy: 'client', settings: { maxAttempts: 10_000 } }, browser);
  await tab.shows(...history.map(() => ({ onDevice: true })));
  // From here on Chromium refuses every write, even one that would free space.
  await setQuota(bystander, 700_000);
  const reply = `${REPLY} ${filler(300_000)}`;
  server.faults.set({ saveFails: true });
  server.say(reply);

  await tab.show('t2');
  await tab.send('Tea?');

  await until(async () => (await contentsOf(bystander)).includes(reply)).toBe(true);
  await tab.shows(saved('Tea?'), { state: 'retrying', onDevice: true });
  expect((await contentsOf(bystander)).includes(endOf(history[0]))).toBe(false);
});

for (const method of ['logout', 'forget']) {
  test(`full: ${method} still removes the text`, async ({ server, open, bystander }) => {
    await setQuota(bystander, 300_000);
    server.say(REPLY);
    server.say(OTHER_REPLY);
    const tab = await open({ savedBy: 'device' });
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), saved(REPLY));
    await setQuota(bystander, 1);
    const prompt = filler(400_000);
    await tab.send(prompt);
    await tab.shows('Tea?', REPLY, { state: 'unsaved' }, { state: 'unsaved' });
    tab.witness.expectRemoval('Tea?', REPLY, prompt, OTHER_REPLY);

    const report = await tab.ask(method, 't1');

    await until(() => contentsOf(bystander)).not.toMatch(/Tea\?|Warm the pot/);
    expect(report?.error).toBeUndefined();
  });
}

test('copies of stored messages are trimmed to the budget, oldest first', async ({
  server,
  open,
}) => {
  const budget = 20_000;
  const history = seedHistory(server, 40, 1000);

  const tab = await open({ settings: { deviceBudgetBytes: budget } });

  const isOnDevice = () => tab.snapshot.messages.map(({ save }) => save.onDevice);
  await until(() => [isOnDevice()[0], isOnDevice().at(-1)]).toEqual([false, true]);
  await until(() => contentsOf(tab.page)).not.toContain(endOf(history[0]));
  await tab.shows(...history.map(saved));
  const records = await recordsOf(tab.page);
  const bytes = records.reduce((sum, { json }) => sum + json.length, 0);
  expect(bytes).toBeLessThanOrEqual(budget);
  expect(bytes).toBeGreaterThan(budget / 2);
  const isHeld = history.map((text) => records.some(({ json }) => json.includes(text)));
  expect(isHeld).toEqual(isHeld.toSorted());
  await until(isOnDevice).toEqual(isHeld);
});

test('no budget trims unsaved text, or a thread that lives only on the device', async ({
  server,
  open,
}) => {
  const settings = { deviceBudgetBytes: 1 };
  const history = seedHistory(server, 5, 10);
  server.faults.set({ saveFails: true });
  server.say(OTHER_REPLY);
  server.say(REPLY);
  const local = await open({ savedBy: 'device', thread: 't2', settings });
  await local.send('Coffee?');
  await local.shows(saved('Coffee?'), saved(OTHER_REPLY));
  const tab = await open({ savedBy: 'client', settings });
  await tab.send('Tea?');
  const thread = [...history, 'Tea?', { text: REPLY, state: 'unsaved', onDevice: true }];
  await tab.shows(...thread);
  await until(() => contentsOf(tab.page)).not.toContain('"id":"seed-0"');
  // Its first words are the thread's title, which is never trimmed.
  expect((await contentsOf(tab.page)).match(/Old [012]:/g)).toEqual(['Old 0:']);

  for (const it of [tab, local]) await it.reload();

  await tab.shows(...thread);
  await local.shows(saved('Coffee?'), saved(OTHER_REPLY));
});

test("persist gives the browser's answer", async ({ context, open }) => {
  const tab = await open();
  const isPersisted = () => tab.page.evaluate(() => navigator.storage.persisted());
  expect([await tab.ask('persist'), await isPersisted()]).toEqual([false, false]);

  const { targetInfo } = await devTools(tab.page, 'Target.getTargetInfo');
  const session = await context.browser().newBrowserCDPSession();
  const { browserContextId } = targetInfo;
  await session.send('Browser.grantPermissions', {
    browserContextId,
    permissions: ['durableStorage'],
  });

  expect([await tab.ask('persist'), await isPersisted()]).toEqual([true, true]);
});
