import { occupyDatabase } from './support/database.ts';
import { CUT, expect, REPLY, saved, startOf, test, until } from './support/fixtures.ts';
import { goOffline } from './support/mishaps.ts';

const isSafe = (tab) => tab.ask('isSafeToLeave');

test('it is not safe to leave the tab that receives a reply, until the device has it', async ({
  server,
  open,
}) => {
  server.faults.set({ saveFails: true });
  const release = server.hold(REPLY);
  const [writer, other] = [await open({ savedBy: 'client' }), await open({ savedBy: 'client' })];
  expect(await isSafe(writer)).toBe(true);

  await writer.send('Tea?');
  release(CUT);
  await other.shows('Tea?', startOf(REPLY));
  expect([await isSafe(writer), await isSafe(other)]).toEqual([false, true]);
  release();

  await until(() => isSafe(writer)).toBe(true);
  await writer.reload();
  await writer.shows(saved('Tea?'), { text: REPLY, outcome: 'complete', onDevice: true });
});

test('it is not safe to leave a waiting prompt, until the device has it', async ({
  context,
  open,
  bystander,
}) => {
  const tab = await open();
  await goOffline(context);
  const vacate = await occupyDatabase(bystander);

  await tab.send('Tea?');
  await tab.shows({ text: 'Tea?', onDevice: false });
  expect(await isSafe(tab)).toBe(false);
  await vacate();

  await until(() => isSafe(tab)).toBe(true);
  await tab.reload();
  await tab.shows({ text: 'Tea?', onDevice: true });
});

for (const removal of ['forget', 'discard']) {
  test(`it is not safe to leave after ${removal}, until the device knows`, async ({
    server,
    open,
    bystander,
  }) => {
    server.say(REPLY);
    const tab = await open({ savedBy: 'device' });
    await tab.send('Tea?');
    await tab.shows(saved('Tea?'), saved(REPLY));
    await until(() => isSafe(tab)).toBe(true);
    const vacate = await occupyDatabase(bystander);
    const left = removal === 'forget' ? [] : ['Tea?'];
    tab.witness.expectRemoval('Tea?', REPLY);

    if (removal === 'forget') await tab.page.evaluate(() => void window.client.forget('t1'));
    else await tab.call('discard', tab.snapshot.messages[1].id);
    await tab.shows(...left);
    expect(await isSafe(tab)).toBe(false);
    await vacate();

    await until(() => isSafe(tab)).toBe(true);
    await tab.reload();
    await tab.shows(...left);
  });
}
