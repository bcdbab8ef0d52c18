// The inspector in the demo, whose Content-Security-Policy allows no inline style.

import { test } from './support/demo.ts';
import { CUT, expect, REPLY } from './support/fixtures.ts';

test.beforeEach(({ demo }) => demo.open());

const inspector = (page) => page.locator('replykeep-devtools');
const list = (page, name) => inspector(page).getByRole('list', { name, exact: true });
const toggle = (page) => inspector(page).locator('summary');

test('it follows a reply through a failing save, and copies a report without it', async ({
  page,
  server,
  demo,
}) => {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const release = server.hold(REPLY);
  const steps = list(page, 'Steps').first();
  await toggle(page).click();
  await demo.click('The save fails');
  release(CUT);
  await expect(steps.locator('[aria-current=step]')).toHaveText('Streaming');
  release();

  await expect(list(page, 'Outbox')).toContainText(
    /Write due \d failed attempts? · next try in \d s/,
  );
  await expect(list(page, 'Events')).toContainText('503');
  await expect(toggle(page)).toHaveText('Inspector 1 to do');
  await demo.click('Fix and retry');
  await expect(steps).toHaveText(/^Streaming.*Writing ×\d.*Reading back.*Confirmed$/);
  await expect(steps.locator('[aria-current=step]')).toHaveText('Confirmed');
  await expect(list(page, 'Outbox')).toBeEmpty();

  await demo.click('Copy report');
  await expect(inspector(page).getByRole('status')).toContainText('Copied');
  const report = await page.evaluate(() => navigator.clipboard.readText());
  expect(JSON.parse(report).events.at(-1)).toMatchObject({ type: 'repaired', message: 2 });
  for (const secret of [REPLY, demo.thread(), '/api/']) expect(report).not.toContain(secret);
});

test('offline, a prompt waits for the network, and its markup stays text', async ({
  page,
  demo,
}) => {
  const html = '<img src=x onerror=document.title=1>';
  await toggle(page).click();
  await page.context().setOffline(true);
  await demo.send(html);

  await expect(list(page, 'Outbox')).toContainText('Turn queued waits for the network');
  await expect(list(page, 'Events')).toContainText('setback: connection');
  await expect(list(page, 'Recent messages')).toContainText(html);
  await expect(inspector(page).locator('img')).toHaveCount(0);
  await expect(inspector(page)).toHaveCSS('position', 'fixed');
});

test('the keyboard works it, even with no clipboard, and stops no reply', async ({
  page,
  server,
  demo,
}) => {
  await page.evaluate(() => delete Navigator.prototype.clipboard);
  const release = server.hold(REPLY);
  await demo.send('Tea?');
  await toggle(page).focus();

  for (const key of ['Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  const report = page.getByRole('textbox', { name: 'Diagnostic report' });
  await expect(report).toBeFocused();
  await expect(report).toHaveValue(/"outbox"/);
  await page.keyboard.press('Escape');

  await expect(report).toBeHidden();
  await expect(toggle(page)).toBeFocused();
  release();
  await expect(demo.replies).toContainText(REPLY);
});
