import { wordsOf } from '../../../www/server/models/text-model.ts';
import { CUT, expect, REPLY, saved, startOf } from '../e2e/support/fixtures.ts';
import { openThread, test } from './fixtures.ts';

test('when the owner closes in mid-reply, the other tab finishes and saves it', async ({
  server,
  driver,
}) => {
  const streaming = { text: startOf(REPLY), outcome: 'streaming' };
  const release = server.hold(REPLY);
  const owner = await openThread(driver, server, 'client');
  await driver.evaluate(() => void window.chat.sendMessage('Tea?'));
  release(CUT);
  await owner.shows({ text: 'Tea?' }, streaming);
  const closeOwner = await driver.newTab();
  const other = await openThread(driver, server, 'client');
  await other.shows({ text: 'Tea?' }, streaming);

  await closeOwner();
  // A turn that has ended cannot be resumed, so the rest waits until more of it has come.
  release(1);
  await other.shows({ text: 'Tea?' }, { text: startOf(REPLY) + wordsOf(REPLY)[CUT] });
  release();

  await other.shows(saved('Tea?'), saved(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect(server.modelCalls).toHaveLength(1);
  expect(other.witness.problems).toEqual([]);
});
