import {
  CUT,
  expect,
  OTHER_REPLY,
  REPLY,
  saved,
  startOf,
  test,
  until,
} from './support/fixtures.ts';

/** Regenerates REPLY as OTHER_REPLY, up to the point where its start is on screen. */
async function beginRegeneration(server, tab, faults) {
  server.say(REPLY);
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), saved(REPLY));
  tab.witness.versions = [REPLY, OTHER_REPLY];
  server.faults.set(faults);
  const release = server.hold(OTHER_REPLY);
  await tab.call('regenerate');
  release(CUT);
  await tab.shows('Tea?', startOf(OTHER_REPLY));
  return release;
}

test.describe('A regeneration fails or is stopped', () => {
  for (const ending of ['fails', 'is stopped']) {
    for (const deleteFirst of [false, true]) {
      const where = deleteFirst ? ', on a server that deletes first and then refuses that id' : '';
      test(`it ${ending}${where}`, async ({ server, open }) => {
        const tab = await open();
        const modelFails = ending === 'fails';
        const release = await beginRegeneration(server, tab, { deleteFirst, modelFails });
        expect(server.texts()).toEqual(deleteFirst ? ['Tea?'] : ['Tea?', REPLY]);
        if (modelFails) release();
        else await tab.call('stop');

        await until(() => server.texts()).toEqual(['Tea?', REPLY]);
        await tab.shows(saved('Tea?'), saved(REPLY));
        expect(tab.snapshot.error?.code).toBe(modelFails ? 'generation' : undefined);
        await tab.reload();
        await tab.shows(saved('Tea?'), saved(REPLY));
        await (await open()).shows(saved('Tea?'), saved(REPLY));
        expect(server.texts()).toEqual(['Tea?', REPLY]);
      });
    }
  }

  test("under 'server', an old reply that was deleted first stays, unsaved", async ({
    server,
    open,
  }) => {
    const tab = await open({ savedBy: 'server' });
    const release = await beginRegeneration(server, tab, { deleteFirst: true, modelFails: true });
    release();
    await tab.shows(saved('Tea?'), { text: REPLY, state: 'unsaved', onDevice: true });
    await tab.reload();
    await tab.shows(saved('Tea?'), { text: REPLY, state: 'unsaved' });
    expect(server.texts()).toEqual(['Tea?']);
  });
});

test('A regeneration succeeds', async ({ server, open }) => {
  const tab = await open();
  const release = await beginRegeneration(server, tab, { saveIgnored: true });
  release();
  await tab.shows(saved('Tea?'), { text: OTHER_REPLY, outcome: 'complete', state: 'unsaved' });
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect(tab.count(/^DELETE/)).toBe(0);

  server.faults.set({ saveIgnored: false });
  await tab.call('retry', tab.snapshot.messages[1].id);
  await tab.shows(saved('Tea?'), saved(OTHER_REPLY));
  await until(() => server.texts()).toEqual(['Tea?', OTHER_REPLY]);
  expect(server.writes.slice(1).every(({ rows }) => rows.length > 1)).toBe(true);
  await tab.reload();
  await tab.shows(saved('Tea?'), saved(OTHER_REPLY));
});
