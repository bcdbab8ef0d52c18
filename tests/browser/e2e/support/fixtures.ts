import { test as base, expect } from '@playwright/test';
import { startTestServer } from './server.ts';
import { Tab } from './tab.ts';

export { CUT, OTHER_REPLY, REPLY, startOf } from './server.ts';
export { saved, until } from './tab.ts';
export { expect };

export const test = base.extend({
  /** The folder that the server serves. */
  site: ['.', { option: true }],

  systems: {},

  /** A model to use in place of the gated one. */
  model: [null, { option: true }],

  server: async ({ site, systems, model }, use) => {
    const server = await startTestServer(site, systems, model);
    await use(server);
    await server.close();
  },

  /** Opens thread `t1` in a fresh browser. The test fails if any snapshot breaks the promise. */
  open: async ({ browser, server }, use) => {
    const tabs = [];
    await use(async (options = {}) => {
      const tab = new Tab(await browser.newPage(), server, options);
      tabs.push(tab);
      await tab.open();
      return tab;
    });
    for (const tab of tabs) await tab.page.close();
    expect(tabs.flatMap((tab) => tab.witness.problems)).toEqual([]);
  },
});
