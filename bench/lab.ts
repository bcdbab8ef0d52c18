import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  type Browser,
  type BrowserContext,
  type CDPSession,
  chromium,
  type Page,
} from 'playwright-core';
import { launchOptions } from '../tests/browser/chromium.ts';
import type { ClientName } from './clients.ts';
import { installMeters } from './page/meters.ts';
import { serve } from './site.ts';

export interface Tab extends AsyncDisposable {
  page: Page;
  cdp: CDPSession;
  /** The CPU time of the page's main thread so far. Other programs' load does not count. */
  cpuMs(): Promise<number>;
}

interface TabOptions {
  /** Whether to keep what the last tab stored. */
  keepsStorage?: boolean;
  /** Whether the page has `meters`, which cost time. */
  hasMeters?: boolean;
}

export interface Lab extends AsyncDisposable {
  browser: Browser;
  isProfiling: boolean;
  /** Opens a new page, whose client has started. Closing it throws any error that it reported. */
  open(client: ClientName, options?: TabOptions): Promise<Tab>;
}

const scriptOf = (client: ClientName): string => `
  import { client } from './page/clients/${client}.ts';
  import { Harness } from './page/harness.ts';
  globalThis.harness = new Harness(client);
  globalThis.started = harness.start().then(() => performance.now());`;

declare global {
  /** Gives the time at which the client was ready, from the start of the navigation. */
  var started: Promise<number>;
}

async function newTab(context: BrowserContext): Promise<Tab> {
  const page = await context.newPage();
  const cdp = await context.newCDPSession(page);
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
  return {
    page,
    cdp,
    async cpuMs() {
      const { metrics } = await cdp.send('Performance.getMetrics');
      return 1000 * Number(metrics.find(({ name }) => name === 'ThreadTime')?.value);
    },
    async [Symbol.asyncDispose]() {
      await page.close();
      if (errors[0]) throw errors[0];
    },
  };
}

export async function openLab(clients: ClientName[], isProfiling: boolean): Promise<Lab> {
  await using stack = new AsyncDisposableStack();
  const scripts = Object.fromEntries(clients.map((client) => [client, scriptOf(client)]));
  const { origin } = stack.use(await serve({ scripts, keepsNames: isProfiling }));
  // Without a profile on disk, Chromium would keep IndexedDB in memory.
  const profile = stack.use(await mkdtempDisposable(join(tmpdir(), 'replykeep-bench-')));
  const context = stack.use(await chromium.launchPersistentContext(profile.path, launchOptions));
  const resources = stack.move();
  return {
    browser: context.browser() as Browser,
    isProfiling,
    async open(client, { keepsStorage, hasMeters } = {}) {
      const tab = await newTab(context);
      if (!keepsStorage) {
        await tab.cdp.send('Storage.clearDataForOrigin', { origin, storageTypes: 'all' });
      }
      if (hasMeters) await tab.page.addInitScript(installMeters);
      await tab.page.goto(`${origin}/${client}`);
      await tab.page.evaluate(() => started);
      return tab;
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
