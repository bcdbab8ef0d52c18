import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { BrowserContext } from '@playwright/test';
import { test as base, expect } from '../../e2e/support/fixtures.ts';
import { Tab } from '../../e2e/support/tab.ts';
import { textOf } from '../../e2e/support/witness.ts';

export { CUT, OTHER_REPLY, REPLY, saved, startOf, until } from '../../e2e/support/fixtures.ts';
export { expect, textOf };

/** A list of unsaved messages, as pairs of a thread and a text. */
export const summaryOf = (unsaved) =>
  unsaved.map(({ threadId, message }) => [threadId, textOf(message)]);

/** How many such requests the tabs have made between them. */
export const total = (tabs, request) => tabs.reduce((sum, tab) => sum + tab.count(request), 0);

export const test = base.extend({
  /** An empty folder for a browser's profile. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  profile: async ({}, use) => {
    const folder = await mkdtemp(join(tmpdir(), 'replykeep-'));
    await use(folder);
    await rm(folder, { recursive: true, maxRetries: 5 });
  },

  /** Starts a browser on `profile`. The usual one keeps its storage in memory, by other code. */
  launchOnDisk: async ({ playwright, launchOptions, profile }, use) => {
    let context: BrowserContext | undefined;
    await use(async () => {
      context = await playwright.chromium.launchPersistentContext(profile, launchOptions);
      return context;
    });
    await context?.close();
  },

  /** A tab of the same site that runs no client. */
  bystander: async ({ page, server }, use) => {
    await page.goto(`${server.url}/tests/browser/e2e/support/bare.html`);
    await use(page);
  },

  /** Opens a thread in one more tab of the same browser. Every snapshot is checked. */
  open: async ({ context, server }, use) => {
    const tabs = [];
    await use(async (options = {}, within = context) => {
      const tab = new Tab(await within.newPage(), server, options);
      tabs.push(tab);
      await tab.open();
      return tab;
    });
    for (const tab of tabs) await tab.page.close();
    expect(tabs.flatMap((tab) => tab.witness.problems)).toEqual([]);
  },
});
