import { test as base } from './harness.ts';

export { expect } from './harness.ts';

/**
 * Runs in the page. `window.createBackend` must be there. Gives each check's result by its name:
 * 'passed', 'skipped', or why it failed.
 */
async function runChecks({ only, except = [], timeoutMs }) {
  const { conformanceChecks } = await import('replykeep/testing');
  const { createBackend, createThread } = window;
  const results = {};
  for (const { name, run } of conformanceChecks({ createBackend, createThread, timeoutMs })) {
    if (except.includes(name) || (only && name !== only)) continue;
    results[name] = await run().catch((error) => error.message);
  }
  return results;
}

export const test = base.extend({
  suite: async ({ app: { page } }, use) => {
    const servers = [];
    await use({
      /** Closes the server after the test. */
      async serve(starting) {
        servers.push(await starting);
        return starting;
      },
      /** Makes the checks use `factory(options)` from `module`, and threads from `double`. */
      async use(module, factory, options, double) {
        if (double) await page.exposeFunction('createThread', () => double.createThread());
        const define = async ([module, factory, options]) => {
          const create = (await import(module))[factory];
          window.createBackend = () => create(options);
        };
        await page.evaluate(define, [module, factory, options]);
      },
      run: (only, timeoutMs) => page.evaluate(runChecks, { only, timeoutMs }),
      /** Runs all checks but `except`, and gives those that did not pass. */
      async exceptions(except) {
        const results = Object.entries(await page.evaluate(runChecks, { except }));
        return Object.fromEntries(results.filter(([, result]) => result !== 'passed'));
      },
    });
    for (const server of servers) await server.close();
  },
});
