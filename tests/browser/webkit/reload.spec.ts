// Safari's engine, as WebKitGTK. Playwright only runs the test: its own WebKit is a patched build.

import {
  test as base,
  CUT,
  expect,
  REPLY,
  saved,
  startOf,
  until,
} from '../e2e/support/fixtures.ts';
import { textOf, Witness } from '../e2e/support/witness.ts';
import { withWebKit } from './webdriver.ts';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  webkit: ({}, use) => withWebKit(use),
});

/** Runs in the page. */
function start() {
  const settings = {
    backoffMinMs: 30,
    backoffMaxMs: 200,
    absentSpanMs: 300,
    journalTimeoutMs: 3e4,
  };
  window.snapshots = [];
  window.record = (snapshot) => window.snapshots.push(snapshot);
  window.start({ backend: { savedBy: 'both' }, settings });
  window.show('t1');
}

test('a reply streams, fails its save, outlives a reload and is saved', async ({
  server,
  webkit,
}) => {
  const witness = new Witness(server, false);
  async function shown() {
    const snapshots = await webkit.evaluate(() => JSON.stringify(window.snapshots.splice(0)));
    for (const snapshot of JSON.parse(snapshots)) witness.see(snapshot);
    const { messages } = witness.snapshots.at(-1);
    return messages.map((it) => ({ text: textOf(it), outcome: it.outcome, ...it.save }));
  }
  const shows = (...messages) => until(shown).toMatchObject(messages);
  // The driver may answer a navigation before the new page's module has run.
  const hasLoaded = () =>
    until(() => webkit.evaluate(() => Boolean(window.start && !window.client))).toBe(true);
  const unsaved = { text: REPLY, outcome: 'complete', state: 'unsaved', onDevice: true };
  server.faults.set({ saveFails: true });
  const release = server.hold(REPLY);
  await webkit.goto(`${server.url}/tests/browser/e2e/support/bare.html`);
  await hasLoaded();
  await webkit.evaluate(start);

  await webkit.evaluate(() => void window.chat.sendMessage('Tea?'));
  release(CUT);
  await shows({ text: 'Tea?' }, { text: startOf(REPLY), outcome: 'streaming' });
  release();
  await shows(saved('Tea?'), unsaved);

  await webkit.reload();
  await hasLoaded();
  const rescued = await webkit.evaluate(async () =>
    (await import('/dist/tools/rescue/index.js')).readUnsaved({ account: false }),
  );
  expect(rescued.map(({ message }) => textOf(message))).toEqual([REPLY]);
  witness.expectReload();
  await webkit.evaluate(start);
  await shows(saved('Tea?'), unsaved);
  expect(server.texts()).toEqual(['Tea?']);

  server.faults.set({ saveFails: false });
  await webkit.evaluate(() => void window.chat.retry(window.chat.getSnapshot().messages[1].id));
  await shows(saved('Tea?'), saved(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect(server.modelCalls).toHaveLength(1);
  expect(witness.problems).toEqual([]);
});
