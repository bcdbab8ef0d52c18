import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect } from '../../e2e/support/fixtures.ts';
import { Tab } from '../../e2e/support/tab.ts';

export { CUT, OTHER_REPLY, REPLY, saved, startOf, until } from '../../e2e/support/fixtures.ts';
export { textOf } from '../../e2e/support/witness.ts';
export { expect };

export const test = base.extend({
  /** An empty folder for a browser's profile. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  profile: async ({}, use) => {
    const folder = await mkdtemp(join(tmpdir(), 'replykeep-'));
    await use(folder);
    await rm(folder, { recursive: true, maxRetries: 5 });
  },

  /** Opens thread `t1` in one more tab of the same browser. Every snapshot is checked. */
  open: async ({ context, server }, use) => {
    const tabs = [];
    await use(async (options = {}) => {
      const tab = new Tab(await context.newPage(), server, options);
      tabs.push(tab);
      await tab.open();
      return tab;
    });
    for (const tab of tabs) await tab.page.close();
    expect(tabs.flatMap((tab) => tab.witness.problems)).toEqual([]);
  },
});
