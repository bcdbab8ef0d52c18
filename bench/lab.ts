import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import {
  type Browser,
  type BrowserContext,
  type CDPSession,
  chromium,
  type Page,
} from 'playwright-core';
import { launchOptions } from '../tests/browser/chromium.ts';
import type { ClientName } from './clients.ts';
import type { Line } from './page/client.ts';
import { installMeters } from './page/meters.ts';
import { Server } from './page/server.ts';
import { serve } from './site.ts';

export interface Tab extends AsyncDisposable {
  page: Page;
  cdp: CDPSession;
  /** The CPU time of the page's main thread so far. Other programs' load does not count. */
  cpuMs(): Promise<number>;
  /** The same, as the page next calls `console.timeStamp`. */
  cpuMsAtStamp(): Promise<number>;
}

export interface TabOptions {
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
  /**
   * Replaces the server that pages reach with `isRemote`. Tabs can share it, and no page is charged
   * for its work.
   */
  newServer(history: Line[]): Server;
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

const threadMs = ({ metrics }: { metrics: { name: string; value: number }[] }): number =>
  1000 * Number(metrics.find(({ name }) => name === 'ThreadTime')?.value);

async function newTab(context: BrowserContext): Promise<Tab> {
  const page = await context.newPage();
  const cdp = await context.newCDPSession(page);
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
  return {
    page,
    cdp,
    cpuMs: () => cdp.send('Performance.getMetrics').then(threadMs),
    cpuMsAtStamp: () =>
      new Promise((resolve) => cdp.once('Performance.metrics', (it) => resolve(threadMs(it)))),
    async [Symbol.asyncDispose]() {
      await page.close();
      if (errors[0]) throw errors[0];
    },
  };
}

export async function openLab(clients: ClientName[], isProfiling: boolean): Promise<Lab> {
  await using stack = new AsyncDisposableStack();
  const scripts = Object.fromEntries(clients.map((client) => [client, scriptOf(client)]));
  let server = new Server();
  const api = getRequestListener(
    async (request) =>
      server.fetch(request.url, { method: request.method, body: await request.text() }),
    { overrideGlobalObjects: false },
  );
  const { origin } = stack.use(await serve({ scripts, api, keepsNames: isProfiling }));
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
    newServer(history) {
      server = new Server();
      server.load(history);
      return server;
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
