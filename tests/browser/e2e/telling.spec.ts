// What the demo tells its user when something goes wrong.

import { test } from './support/demo.ts';
import { CUT, expect, OTHER_REPLY, REPLY, startOf } from './support/fixtures.ts';

test.beforeEach(({ demo }) => demo.open());

test('the list says that a thread is not saved, though its save goes on', async ({
  page,
  server,
  demo,
}) => {
  const mark = page.locator('#threads .state');
  server.faults.set({ saveFails: true });
  const release = server.hold(REPLY);
  await demo.send('Tea?');
  await expect(mark).toHaveText('Working');
  await demo.newChat();
  release();
  await expect(mark).toHaveText('Not saved');
  await page.reload();
  await expect(mark).toHaveText('Not saved');
  server.faults.set({ saveFails: false });
  await expect(mark).toBeHidden();
});

test('a stop leaves a queued prompt unsent, and Retry sends it', async ({ page, server, demo }) => {
  const queued = page.locator('.message').last();
  server.hold(REPLY)(CUT);
  await demo.send('Tea?');
  await expect(demo.replies).toContainText(startOf(REPLY));
  await demo.send('Milk?');
  await expect(queued).toHaveAttribute('data-queued', 'true');

  await demo.click('Stop');

  await expect(queued).toHaveAttribute('data-save', 'unsaved');
  await expect(queued).not.toContainText(/fail/i);
  await expect(page.getByRole('alert')).toBeEmpty();
  await expect(queued).toContainText('Not sent. It is kept on this device.');
  await expect(queued.locator('.notice button')).toHaveText(['Retry', 'Dismiss', 'Discard']);
  server.say(OTHER_REPLY);
  await demo.click('Retry');
  await expect(demo.replies.last()).toContainText(OTHER_REPLY);
});

test('the refusal of a large file stays while a reply streams', async ({ page, server, demo }) => {
  const release = server.hold(REPLY);
  await demo.send('Tea?');
  await demo.attach('film.txt', 2_000_001);
  release();
  await expect(demo.replies).toContainText(REPLY);
  await expect(page.getByRole('alert')).toHaveText("film.txt is over the demo's 2 MB.");
  await demo.newChat();
  await expect(page.getByRole('alert')).toBeEmpty();
});

test("the inspector's button leaves the connection in view", async ({ page, server, demo }) => {
  const inspector = page.locator('replykeep-devtools');
  server.faults.set({ saveFails: true });
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.replies).toContainText('Still trying to save this.');
  await expect(inspector).toContainText('1 to do');
  const { x, width } = await page.locator('#connection').boundingBox();
  expect(x + width).toBeLessThan((await inspector.boundingBox()).x);
});

test('Discard never comes to lie under the version arrows', async ({ page, server, demo }) => {
  const arrows = page.getByRole('group', { name: /^Version/ });
  const discard = page.getByRole('button', { name: 'Discard' });
  server.say(REPLY);
  await demo.send('Tea?');
  await expect(demo.storedRows).toHaveCount(2);
  server.say(OTHER_REPLY);
  await demo.click('Regenerate');
  await expect(demo.storedRows).toContainText(['Tea?', OTHER_REPLY]);
  await expect(demo.replies).toHaveAttribute('data-save', 'confirmed');
  const before = await arrows.boundingBox();

  await demo.click('Previous version');

  await expect(demo.replies).toHaveAttribute('data-save', 'unsaved');
  expect((await arrows.boundingBox()).x).toBeCloseTo(before.x, 0);
  // Versions differ in height, so only a column of their own keeps the two apart.
  for (const width of [1280, 375]) {
    await page.setViewportSize({ width, height: 720 });
    const box = await discard.boundingBox();
    expect(box.x + box.width).toBeLessThanOrEqual((await arrows.boundingBox()).x);
  }
});
