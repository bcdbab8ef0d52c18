// The demo's other three backends. Their servers are test doubles.

import { startDoubles } from '../../../www/server/doubles.ts';
import { test as base } from './support/demo.ts';
import { CUT, expect } from './support/fixtures.ts';
import { startTestServer } from './support/server.ts';

const LAST_SENTENCE = 'The cure is to keep the text until a read of the store shows it.';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from here.
  doubles: async ({}, use, testInfo) => {
    const doubles = await startDoubles(2, testInfo.outputPath('doubles.json'));
    await use(doubles);
    await doubles.close();
  },

  systems: ({ doubles }, use) => use(doubles.systems),

  /** Starts the server anew on its port. The doubles get new ports. */
  restart: async ({ server, site, doubles }, use, testInfo) => {
    const started = [];
    await use(async () => {
      await server.close();
      await doubles.close();
      const next = await startDoubles(2, testInfo.outputPath('doubles.json'));
      const port = Number(new URL(server.url).port);
      started.push(next, await startTestServer(site, next.systems, null, port));
    });
    for (const each of started) await each.close();
  },
});

test.beforeEach(({ demo }) => demo.open());

test('OpenHuman: a reply outlives a failing append', async ({ demo }) => {
  await demo.chooseBackend('OpenHuman (double)');
  await demo.click('The reply vanishes');
  await expect(demo.replies.locator('.state')).toHaveText('retrying · on this device');
  await expect(demo.replies).toContainText('Still trying to save this.');
  await expect(demo.storedRows).toHaveCount(1);
  await demo.click('Fix and retry');
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await expect(demo.replies).toContainText(LAST_SENTENCE);
  await expect(demo.storedRows.last()).toContainText(LAST_SENTENCE);
});

test('AutoBot: a reply that is never stored outlives a reload', async ({ page, demo }) => {
  await demo.chooseBackend('AutoBot (double)');
  await demo.click('The reply is never stored');
  await expect(demo.replies).toContainText('Not saved. It is kept on this device.');
  await page.reload();
  await expect(demo.replies).toContainText(LAST_SENTENCE);
  await expect(demo.storedRows).toHaveCount(1);
});

test('Nextcloud: the old reply outlives a failed regeneration', async ({ page, demo }) => {
  await demo.chooseBackend('Nextcloud (double)');
  await demo.click('A regeneration fails');
  await expect(page.getByRole('alert')).toContainText(/fail/i);
  await page.reload();
  await expect(demo.replies).toContainText(LAST_SENTENCE);
  await expect(demo.replies.locator('.state')).toHaveText('confirmed');
  await expect(demo.storedRows).toContainText(['vanish?', LAST_SENTENCE]);
});

test('AutoBot: a broken connection leaves a good part of the reply', async ({
  page,
  demo,
  doubles,
}) => {
  await demo.chooseBackend('AutoBot (double)');
  await page.getByRole('switch', { name: 'The connection breaks mid-reply' }).check();
  await expect(page.locator('#fault-count')).toHaveText('1 on');
  // When a connection breaks, the browser drops what the page has not read yet.
  doubles.autoBot.model.hold(CUT);
  await demo.send('Why do streamed replies vanish?');
  await expect(demo.bodies.last()).toHaveText(/(\S+\s+){10}/);
  doubles.autoBot.model.release();
  await expect(demo.replies).toHaveAttribute('data-outcome', 'interrupted');
  await expect(demo.bodies.last()).toHaveText(/(\S+\s+){10}/);
  await expect(demo.replies).toContainText('This reply was cut off.');
});

for (const name of ['OpenHuman', 'AutoBot', 'Nextcloud']) {
  test(`${name}: a chat outlives a restart, and a new one is new`, async ({
    page,
    demo,
    restart,
  }) => {
    const links = page.locator('#threads a');
    await demo.chooseBackend(`${name} (double)`);
    await demo.send('Why do streamed replies vanish?');
    await expect(demo.replies).toContainText(LAST_SENTENCE);
    await expect(demo.replies).toHaveAttribute('data-outcome', 'complete');
    const rows = name === 'AutoBot' ? 1 : 2;
    await expect(demo.storedRows).toHaveCount(rows);

    await restart();

    // The page that stayed open finds the double at its new port.
    await demo.newChat();
    await expect(demo.bodies).toHaveCount(0);
    await demo.send('Tea?');
    await expect(demo.storedRows.first()).toContainText('Tea?');
    page.on('dialog', (dialog) => dialog.accept());
    await page.reload();
    await expect(links).toHaveText(['Tea?', 'Why do streamed replies vanish?']);
    await links.last().click();
    await expect(demo.storedRows.first()).toContainText('vanish?');
    await expect(demo.storedRows).toHaveCount(rows);
    await expect(demo.replies).toContainText(LAST_SENTENCE);
  });
}

test('the backend selector is right after Back', async ({ page, demo }) => {
  await demo.chooseBackend('AutoBot (double)');
  await page.goBack();
  await expect(page.getByText('The AI SDK and SQLite.')).toBeVisible();
  await expect(page.getByLabel('Backend')).toHaveValue('example');
});

test('arrow keys go through the backends, and load none', async ({ page, demo }) => {
  const address = page.url();
  await page.getByLabel('Backend').press('ArrowDown');
  await page.keyboard.press('ArrowDown');
  await demo.composer.fill('Tea?');
  expect(page.url()).toBe(address);
  await demo.click('Open');
  await expect(page).toHaveURL(/backend=autobot/);
});
