// What can befall a tab or its network. Chromium itself does each of them.

import { join } from 'node:path';

/** Cuts the network. The app's own files still load, as they would from a service worker. */
export async function goOffline(context) {
  await context.route(/\/(dist|tests)\//, (route) => {
    const { pathname } = new URL(route.request().url());
    return route.fulfill({ path: join(import.meta.dirname, '../../../..', pathname) });
  });
  await context.setOffline(true);
}

export async function devTools(page, method, parameters?) {
  const session = await page.context().newCDPSession(page);
  return session.send(method, parameters);
}

/**
 * Stops all of a page's code, and gives what lets it go on. It stops between two tasks, or else at
 * the `debugger` statement that `provoke` leads it to.
 */
export async function freeze(page, provoke?) {
  const session = await page.context().newCDPSession(page);
  await session.send('Debugger.enable');
  // Playwright keeps every page visible, and Chromium freezes only hidden ones.
  const paused = new Promise((resolve) => session.once('Debugger.paused', resolve));
  if (provoke) provoke();
  else await session.send('Runtime.evaluate', { expression: 'setTimeout(() => { debugger; })' });
  await paused;
  return () => session.send('Debugger.disable');
}

export async function crash(page) {
  // The command never gets its answer.
  const crashed = page.waitForEvent('crash');
  devTools(page, 'Page.crash').catch(() => {});
  await crashed;
}

/** Holds back the matching requests until `release`. `arrived` resolves at the first. */
export async function delay(context, method, url) {
  const [arrival, gate] = [Promise.withResolvers(), Promise.withResolvers()];
  await context.route(url, async (route) => {
    if (route.request().method() !== method) return route.fallback();
    arrival.resolve(route.request());
    await gate.promise;
    await route.fallback();
  });
  return { arrived: arrival.promise, release: gate.resolve };
}
