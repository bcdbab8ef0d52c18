// Moving between the demo's threads, tabs and addresses.

import { test } from './support/demo.ts';
import { CUT, expect, OTHER_REPLY, REPLY, until } from './support/fixtures.ts';
import { dumpIndexedDb } from './support/tab.ts';

test.beforeEach(({ demo }) => demo.open());

test('a deleted thread says so, in another tab and after Back', async ({ page, server, demo }) => {
  const other = await page.context().newPage();
  const expectDeleted = async (tab) => {
    await expect(tab.getByRole('heading', { name: 'Try to lose a reply.' })).toBeHidden();
    await expect(tab.getByRole('heading', { name: 'This chat was deleted.' })).toBeVisible();
    await expect(tab.getByRole('textbox', { name: 'Message' })).toBeHidden();
  };
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.storedRows).toHaveCount(2);
  await other.goto(page.url());
  await expect(other.locator('.message')).toHaveCount(2);
  await demo.newChat();

  page.once('dialog', (dialog) => dialog.accept());
  await demo.click('Delete Tea?');

  await expect(other.locator('.message')).toHaveCount(0);
  await expectDeleted(other);
  await page.goBack();
  await expectDeleted(page);
  await page.reload();
  await expectDeleted(page);
  await demo.click('Start a new chat');
  await expect(demo.composer).toBeFocused();
});

test('a thread that was deleted on another device says so', async ({ page, server, demo }) => {
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
  await page.request.delete(`${server.url}/api/chat/${demo.thread()}`);
  await page.reload();
  await expect(page.getByRole('heading', { name: 'This chat was deleted.' })).toBeVisible();
});

test('a draft stays with its thread, and outlives a reload', async ({ page, server, demo }) => {
  const files = page.getByRole('list', { name: 'Files to send' }).getByRole('listitem');
  await demo.composer.fill('Tea?');
  await demo.attach('notes.txt', 10);

  await demo.newChat();
  await expect(demo.composer).toHaveValue('');
  await expect(files).toHaveCount(0);
  await page.goBack();
  await expect(demo.composer).toHaveValue('Tea?');
  await expect(files).toHaveCount(1);

  // A file does not outlive a reload, so the browser asks first.
  const asked = page.waitForEvent('dialog').then((dialog) => dialog.accept());
  await Promise.all([asked, page.reload()]);
  await expect(demo.composer).toHaveValue('Tea?');
  server.say(REPLY);
  await demo.click('Send');
  await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
  await page.reload();
  await expect(demo.bodies).toHaveCount(2);
  await expect(demo.composer).toHaveValue('');
});

test('an address that can name no thread opens a new one', async ({ page, server, demo }) => {
  await page.goto(`${server.url}/?backend=example#100%`);
  await expect(page.getByRole('button', { name: 'Send' })).toBeEnabled();
  await page.goto(`${server.url}/?backend=example#..`);
  await until(demo.thread).toMatch(/^[\w-]{36}$/);
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.storedRows).toHaveCount(2);
});

test('a double click plays a scenario, or sends a suggestion, once', async ({
  page,
  server,
  demo,
}) => {
  const steps = () => page.evaluate(() => history.length);
  const before = await steps();
  server.say(REPLY);
  server.say(OTHER_REPLY);

  await page.getByRole('button', { name: 'The connection drops', exact: true }).dblclick();
  await expect(demo.storedRows).toHaveCount(2);
  expect(await steps()).toBe(before + 1);
  await page.getByRole('button', { name: 'Editing' }).dblclick();

  await expect(demo.replies.last()).toContainText(OTHER_REPLY);
  await expect(demo.bodies).toHaveCount(4);
  await expect(page.locator('#threads li')).toHaveCount(1);
});

test('"No store at all" holds for its own thread alone', async ({ page, server, demo }) => {
  const reply = `${REPLY} ${OTHER_REPLY} Enjoy.`;
  const release = server.hold(reply);
  await demo.click('No store at all');
  release(CUT);
  // The reload may cost what IndexedDB has not got yet.
  await until(() => page.evaluate(dumpIndexedDb)).toContain('leaves');
  const reloaded = page.waitForEvent('load');
  release(reply.split(' ').length - CUT - 1);
  await reloaded;
  await expect(demo.replies).toContainText('one spoon of leaves');

  await demo.newChat();

  await expect(page.getByLabel('Who saves')).toHaveValue('both');
  await until(() => server.faults.active()).toEqual([]);
  await expect(page.getByText('The store is not in use')).toBeHidden();
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.storedRows).toHaveCount(2);
  await page.goBack();
  await expect(page.getByLabel('Who saves')).toHaveValue('device');
  await expect(demo.replies).toContainText('This reply was cut off.');
  await expect(page.getByText('The store is not in use')).toBeVisible();
});

test.describe('On a phone', () => {
  test.use({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });

  test('a tap on the current thread shows it', async ({ page, server, demo }) => {
    server.say(REPLY);
    await demo.send('Tea?');
    await demo.click('Threads');
    await page.getByRole('link', { name: 'Tea?' }).tap();
    await expect(demo.replies).toBeVisible();
  });

  test("the inspector's button covers nothing of the server's pane", async ({ page, demo }) => {
    await demo.click('Server');
    const inspector = await page.locator('replykeep-devtools').boundingBox();
    const lowest = await page.locator('.lab section').last().boundingBox();
    expect(inspector.y).toBeGreaterThanOrEqual(lowest.y + lowest.height);
  });
});
