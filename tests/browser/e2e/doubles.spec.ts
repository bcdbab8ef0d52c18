// The demo's other three backends. Their servers are test doubles.

import { startDoubles } from '../../../www/server/doubles.ts';
import { test as base } from './support/demo.ts';
import { expect } from './support/fixtures.ts';

const LAST_SENTENCE = 'The cure is to keep the text until a read of the store shows it.';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from here.
  systems: async ({}, use) => {
    const doubles = await startDoubles(2);
    await use(doubles.systems);
    await doubles.close();
  },
});

test.beforeEach(({ demo }) => demo.open());

test('OpenHuman: a reply outlives a failing append', async ({ page, demo }) => {
  await page.getByLabel('Backend').selectOption('OpenHuman (double)');
  await demo.click('The reply vanishes');
  await expect(demo.replies).toContainText('Still trying to save this.');
  await expect(demo.storedRows).toHaveCount(1);
  await demo.click('Fix and retry');
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await expect(demo.replies).toContainText(LAST_SENTENCE);
  await expect(demo.storedRows.last()).toContainText(LAST_SENTENCE);
});

test('AutoBot: a reply that is never stored outlives a reload', async ({ page, demo }) => {
  await page.getByLabel('Backend').selectOption('AutoBot (double)');
  await demo.click('The reply is never stored');
  await expect(demo.replies).toContainText('Not saved. It is kept on this device.');
  await page.reload();
  await expect(demo.replies).toContainText(LAST_SENTENCE);
  await expect(demo.storedRows).toHaveCount(1);
});

test('Nextcloud: the old reply outlives a failed regeneration', async ({ page, demo }) => {
  await page.getByLabel('Backend').selectOption('Nextcloud (double)');
  await demo.click('A regeneration fails');
  await expect(page.getByRole('alert')).toContainText(/fail/i);
  await page.reload();
  await expect(demo.replies).toContainText(LAST_SENTENCE);
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await expect(demo.storedRows).toContainText(['vanish?', LAST_SENTENCE]);
});
