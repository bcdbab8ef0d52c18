// Stock Firefox, and Safari's engine as WebKitGTK. Playwright only runs the tests: its own builds
// of both are patched.

import { test as base, until } from '../e2e/support/fixtures.ts';
import { textOf, Witness } from '../e2e/support/witness.ts';
import { withBrowser } from './webdriver.ts';

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  driver: ({}, use, { project }) => withBrowser(project.name, use),
});

/** Runs in the page. */
export function start(savedBy) {
  const settings = {
    backoffMinMs: 30,
    backoffMaxMs: 200,
    absentSpanMs: 300,
    journalTimeoutMs: 3e4,
    // Waiting out a silent tab would outlast a test.
    takeoverMs: 6e5,
  };
  window.snapshots = [];
  window.record = (snapshot) => window.snapshots.push(snapshot);
  window.start({ backend: { savedBy }, settings });
  window.show('t1');
}

/** The driver may answer a navigation before the new page's module has run. */
export const hasLoaded = (driver) =>
  until(() => driver.evaluate(() => Boolean(window.start && !window.client))).toBe(true);

/** Opens the thread in the driver's present tab. */
export async function openThread(driver, server, savedBy) {
  const witness = new Witness(server, false);
  async function shown() {
    const snapshots = await driver.evaluate(() => JSON.stringify(window.snapshots.splice(0)));
    for (const snapshot of JSON.parse(snapshots)) witness.see(snapshot);
    const { messages } = witness.snapshots.at(-1);
    return messages.map((it) => ({ text: textOf(it), outcome: it.outcome, ...it.save }));
  }
  await driver.goto(`${server.url}/tests/browser/e2e/support/bare.html`);
  await hasLoaded(driver);
  await driver.evaluate(start, savedBy);
  return { witness, shows: (...messages) => until(shown).toMatchObject(messages) };
}
