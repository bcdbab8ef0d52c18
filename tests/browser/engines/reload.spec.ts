import { CUT, expect, REPLY, saved, startOf } from '../e2e/support/fixtures.ts';
import { textOf } from '../e2e/support/witness.ts';
import { hasLoaded, openThread, start, test } from './fixtures.ts';

test('a reply streams, fails its save, outlives a reload and is saved', async ({
  server,
  driver,
}) => {
  const unsaved = { text: REPLY, outcome: 'complete', state: 'unsaved', onDevice: true };
  server.faults.set({ saveFails: true });
  const release = server.hold(REPLY);
  const { witness, shows } = await openThread(driver, server, 'both');

  await driver.evaluate(() => void window.chat.sendMessage('Tea?'));
  release(CUT);
  await shows({ text: 'Tea?' }, { text: startOf(REPLY), outcome: 'streaming' });
  release();
  await shows(saved('Tea?'), unsaved);

  await driver.reload();
  await hasLoaded(driver);
  const rescued = await driver.evaluate(async () =>
    (await import('/dist/tools/rescue/index.js')).readUnsaved({ account: false }),
  );
  expect(rescued.map(({ message }) => textOf(message))).toEqual([REPLY]);
  witness.expectReload();
  await driver.evaluate(start, 'both');
  await shows(saved('Tea?'), unsaved);
  expect(server.texts()).toEqual(['Tea?']);

  server.faults.set({ saveFails: false });
  await driver.evaluate(() => void window.chat.retry(window.chat.getSnapshot().messages[1].id));
  await shows(saved('Tea?'), saved(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect(server.modelCalls).toHaveLength(1);
  expect(witness.problems).toEqual([]);
});
