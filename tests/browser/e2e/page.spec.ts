import { test } from './support/demo.ts';
import { CUT, expect, OTHER_REPLY, REPLY, startOf, until } from './support/fixtures.ts';

test.beforeEach(({ demo }) => demo.open());

test('the keyboard alone sends, stops and regenerates', async ({ page, server, demo }) => {
  server.hold(REPLY)(CUT);
  await page.keyboard.type('Tea?');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('Green.');
  await page.keyboard.press('Enter');
  await expect(demo.replies).toContainText(startOf(REPLY));
  await page.keyboard.press('Escape');
  await expect(demo.announcer).toContainText(`Assistant: ${startOf(REPLY)}`);
  await expect(demo.replies.locator('[aria-live]')).toHaveText('This reply was stopped.');
  await expect(demo.replies).toContainText('confirmed');

  server.say(OTHER_REPLY);
  await page.keyboard.press('Shift+Tab');
  await expect(page.getByRole('button', { name: 'Regenerate', exact: true })).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(demo.announcer).toContainText(`Assistant: ${OTHER_REPLY}`);
  await expect(demo.composer).toBeFocused();
  await until(() => server.texts(demo.thread())).toEqual(['Tea?\nGreen.', OTHER_REPLY]);
});

test('hostile Markdown runs nothing and loads nothing', async ({ page, server, demo }) => {
  const html = '<img src="/leak" onerror="document.title=1"><script>document.title=1</script>';
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  server.say(`${html}\n\n![a](${server.url}/leak) [run](javascript:document.title=1) **bold**`);
  await demo.send(html);
  await expect(demo.storedRows).toHaveCount(2);
  await expect(demo.replies.locator('strong')).toHaveText('bold');
  await expect(demo.replies).toContainText(html);
  await expect(demo.replies.getByRole('link')).toHaveText(['Image: a']);
  await expect(page.locator('main, aside').locator('img, script')).toHaveCount(0);
  expect(requests.filter((url) => url.includes('leak'))).toEqual([]);
});

test('an unsaved reply can be copied, and saved by Retry', async ({ page, server, demo }) => {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.getByLabel('Who saves').selectOption('server');
  await page.getByRole('switch', { name: 'The server never stores its reply' }).check();
  await until(() => server.faults.active()).toEqual(['replyNotStored']);
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.replies).toContainText('Not saved. It is kept on this device.');
  await expect(demo.storedRows).toHaveCount(1);
  await demo.click('Copy');
  await until(() => page.evaluate(() => navigator.clipboard.readText())).toBe(REPLY);
  await demo.click('Retry');
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await expect(demo.storedRows).toContainText(['Tea?', REPLY]);
});

test('Discard removes an unsaved reply for good', async ({ page, server, demo }) => {
  await page.getByLabel('Who saves').selectOption('server');
  server.faults.set({ replyNotStored: true });
  server.say(REPLY);
  await demo.send('Tea?');
  page.once('dialog', (dialog) => dialog.accept());
  await demo.click('Discard');
  await expect(demo.replies).toHaveCount(0);
  server.faults.set({ replyNotStored: false });
  server.say(OTHER_REPLY);
  await demo.send('Coffee?');
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await page.reload();
  await expect(page.locator('.message .body')).toHaveText(['Tea?', 'Coffee?', OTHER_REPLY]);
  expect(server.texts(demo.thread())).toEqual(['Tea?', 'Coffee?', OTHER_REPLY]);
});

test('threads keep their own messages, and can be deleted', async ({ page, server, demo }) => {
  const release = server.hold(REPLY);
  await demo.send('Tea?');
  await until(() => server.modelCalls.length).toBe(1);
  const thread = demo.thread();
  await demo.click('New chat');
  await expect(page.locator('.message')).toHaveCount(0);
  release();
  await page.getByRole('link', { name: 'Tea?' }).click();
  await expect(page.locator('.message .body')).toHaveText(['Tea?', REPLY]);
  page.once('dialog', (dialog) => dialog.accept());
  await demo.click('Delete Tea?');
  await expect(page.getByRole('link')).toHaveCount(0);
  await until(() => server.store.isDeleted(thread)).toBe(true);
});

test('one click shows a reply outliving a failing save', async ({ page, server, demo }) => {
  server.say(REPLY);
  await demo.click('The save fails');
  await expect(demo.replies.locator('.state')).toHaveText('retrying · on this device');
  await expect(demo.replies).toContainText('Still trying to save this.');
  await page.reload();
  await expect(demo.replies).toContainText(REPLY);
  await expect(demo.storedRows).toHaveCount(1);
  await demo.click('Fix and retry');
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await expect(demo.storedRows).toHaveCount(2);
});

test('leaving is questioned in mid-reply, and not once it is kept', async ({
  page,
  server,
  demo,
}) => {
  const release = server.hold(REPLY);
  await demo.send('Tea?');
  release(CUT);
  await expect(demo.replies).toContainText(startOf(REPLY));
  const warnings = [];
  page.on('dialog', (dialog) => dialog.dismiss().then(() => warnings.push(dialog.type())));

  await page.close({ runBeforeUnload: true });
  await until(() => warnings).toEqual(['beforeunload']);
  release();
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await page.close({ runBeforeUnload: true });

  await until(() => page.isClosed()).toBe(true);
  expect(warnings).toHaveLength(1);
});

test('the scenario that reloads in mid-reply does not ask first', async ({
  page,
  server,
  demo,
}) => {
  const reply = `${REPLY} ${OTHER_REPLY} Enjoy.`;
  const release = server.hold(reply);
  page.on('dialog', (dialog) => dialog.dismiss());
  release(reply.split(' ').length - 1);

  await Promise.all([page.waitForEvent('load'), demo.click('Reload mid-reply')]);
  release();

  await expect(demo.replies).toContainText(reply);
});
