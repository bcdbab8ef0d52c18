// What the demo shows besides text, each through a reload.

import { scriptedModel } from '../../../www/server/models/scripted.ts';
import { test } from './support/demo.ts';
import { CUT, expect, OTHER_REPLY, REPLY, startOf, until } from './support/fixtures.ts';

test.beforeEach(({ demo }) => demo.open());

test.describe('With the suggestions and the scripted model', () => {
  test.use({ model: scriptedModel(0) });

  test('reasoning, sources and an attachment are kept', async ({ page, server, demo }) => {
    await demo.click('Reasoning, sources');
    await demo.click('Attachment');
    await expect(demo.states).toHaveText(['confirmed', 'confirmed', 'confirmed', 'confirmed']);
    await page.reload();
    await expect(page.locator('.reasoning')).toContainText('storage quotas');
    await expect(demo.replies.getByRole('link')).toContainText(['IndexedDB API', 'persist()']);
    await expect(demo.replies.last()).toContainText('I did get text/plain');
    const [file] = server.store.rows(demo.thread())[2].parts;
    expect(atob(file.url.split(',')[1])).toContain('Buy tea.');
    await expect(page.getByRole('link', { name: 'notes.txt' })).toHaveAttribute('href', file.url);
  });

  for (const [savedBy, answer, state, ending] of [
    ['both', 'Approve', 'Done', 'still the same message'],
    ['client', 'Deny', 'Denied', 'I have sent nothing'],
  ]) {
    test(`an approval waits, and "${answer}" continues the reply under '${savedBy}'`, async ({
      page,
      server,
      demo,
    }) => {
      const tool = page.getByRole('group', { name: 'Tool sendEmail' });
      await page.getByLabel('Who saves').selectOption(savedBy);
      await demo.click('Tool approval');
      await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
      await expect(demo.announcer).toContainText('Needs your approval');
      const ids = server.store.rows(demo.thread()).map(({ id }) => id);
      await page.reload();
      await expect(tool).toContainText('ada@example.com');
      await demo.click(answer);
      await expect(demo.replies).toContainText(ending);
      await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
      await page.reload();
      await expect(tool.locator('.tag')).toHaveText(state);
      await expect(demo.replies).toContainText(ending);
      expect(server.store.rows(demo.thread()).map(({ id }) => id)).toEqual(ids);
      expect(server.texts(demo.thread())[1]).toContain(ending);
    });
  }

  test('an approval whose turn fails can be sent again', async ({ page, demo }) => {
    await demo.click('Tool approval');
    await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
    await page.route('**/api/chat', (route) => route.fulfill({ status: 400 }), { times: 1 });
    await demo.click('Approve');
    await demo.click('Continue');
    await expect(demo.replies).toContainText('still the same message');
  });
});

test('an edit adds a version, and the chosen one is stored at the next send', async ({
  page,
  server,
  demo,
}) => {
  const stored = () => server.texts(demo.thread());
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
  server.say(OTHER_REPLY);
  await demo.click('Edit');
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.type('Coffee?\n');
  await expect(demo.bodies).toHaveText(['Coffee?', OTHER_REPLY]);
  await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
  expect(stored()).toEqual(['Coffee?', OTHER_REPLY]);

  await page.getByRole('button', { name: 'Previous version' }).press('Enter');
  await expect(demo.bodies).toHaveText(['Tea?', REPLY]);
  await expect(page.getByRole('button', { name: 'Previous version' })).toBeFocused();
  await expect(page.locator('#threads .state')).toHaveText('Not saved');
  await page.reload();
  await expect(demo.bodies).toHaveText(['Tea?', REPLY]);
  await expect(page.getByRole('group', { name: 'Version 1 of 2' })).toBeVisible();
  expect(stored()).toEqual(['Coffee?', OTHER_REPLY]);

  server.say('No.');
  await demo.send('Milk?');
  await expect(demo.states).toHaveText(['confirmed', 'confirmed', 'confirmed', 'confirmed']);
  await until(stored).toEqual(['Tea?', REPLY, 'Milk?', 'No.']);
  await demo.click('Next version');
  await expect(demo.bodies).toHaveText(['Coffee?', OTHER_REPLY]);
});

test('queued prompts wait, and one can be cancelled', async ({ page, server, demo }) => {
  const queued = 'pending · on this device';
  const release = server.hold(REPLY);
  release(CUT);
  await demo.send('Tea?');
  await expect(demo.replies).toContainText(startOf(REPLY));
  await demo.send('Milk?');
  await demo.send('Coffee?');
  await expect(demo.states).toContainText([queued, queued]);
  page.on('dialog', (dialog) => dialog.accept());
  await page.reload();
  await expect(demo.states).toContainText([queued, queued]);
  await expect(page.getByText('Waiting to be sent.')).toHaveCount(2);
  await expect(page.locator('#threads .state:visible')).toHaveText('Working');
  await page.getByRole('button', { name: 'Cancel' }).first().click();
  server.say(OTHER_REPLY);
  release();
  await expect(demo.bodies).toHaveText(['Tea?', REPLY, 'Coffee?', OTHER_REPLY]);
  await until(() => server.texts(demo.thread())).toEqual(['Tea?', REPLY, 'Coffee?', OTHER_REPLY]);
  await expect(page.locator('#threads .state')).toBeHidden();
});

test('names, titles, sources and tool input stay text', async ({ page, server, demo }) => {
  const html = '<img src=x onerror=document.title=1>';
  const call = { tool: 'sendEmail', input: { to: html, subject: html } };
  server.say('Look.', { reasoning: html }, { source: 'javascript:void 0', title: html }, call);
  const file = { name: html, mimeType: 'text/html', buffer: Buffer.from(html) };
  await page.locator('#files').setInputFiles(file);
  await expect(page.getByRole('list', { name: 'Files to send' })).toContainText(html);
  await demo.click('Send');
  await expect(demo.states).toHaveText(['confirmed', 'confirmed']);
  page.once('dialog', (dialog) => dialog.accept(html));
  await demo.click('Rename Untitled');
  await expect(page.locator('#threads')).toContainText(html);
  await demo.click('New chat');
  await expect(demo.bodies).toHaveCount(0);
  await page.reload();
  await page.locator('#threads').getByRole('link', { name: html }).click();
  for (const part of ['.attachment', '.reasoning', '.source', '.tool']) {
    await expect(page.locator(part)).toContainText(html);
  }
  await expect(demo.replies.getByRole('link')).toHaveCount(0);
  await expect(page.locator('main, aside').locator('img')).toHaveCount(0);
});
