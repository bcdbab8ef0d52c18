import { resolve } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { startModel } from './model.ts';
import { serve } from './programs.ts';
import { checkout, installedExamples } from './project.ts';

export { expect };

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from here.
  model: async ({}, use) => {
    const model = await startModel();
    await use(model);
    model.close();
  },

  /** The example server, started as scripts/demo starts it. */
  server: async ({ model }, use) => {
    const { url, stop } = await serve(
      { cwd: checkout, env: { MODEL_URL: model.url, MODEL_NAME: 'double' } },
      'node www/server/main.ts --port 0 --database :memory:',
    );
    const controls = `${url}/demo/example`;
    await use({
      url,
      async setFaults(faults) {
        const headers = { 'content-type': 'application/json' };
        const body = JSON.stringify(faults);
        const answer = await fetch(`${controls}/faults`, { method: 'PATCH', headers, body });
        expect(answer.status).toBe(204);
      },
      async texts(thread) {
        const { rows } = await (await fetch(`${controls}/threads/${thread}`)).json();
        return rows.map(({ text }) => text);
      },
    });
    await stop();
  },

  /** Runs a shell command in a folder of examples/, and gives the URL that it prints. */
  startExample: async ({ server }, use, testInfo) => {
    const started = [];
    await use(async (folder: string, command: string, env?: NodeJS.ProcessEnv) => {
      const cwd = resolve(await installedExamples(), folder);
      const app = await serve(
        { cwd, env: { CHAT_SERVER: server.url, PORT: '0', ...env } },
        command,
      );
      started.push(app);
      return app.url;
    });
    for (const app of started) {
      await app.stop();
      await testInfo.attach('output', { body: app.output() });
    }
  },
});

export async function expectChatToWork(page, model) {
  await page.getByRole('textbox').fill('Tea?');
  await page.getByRole('button').click();
  await model.finish('Yes.');
  await expect(page.getByRole('listitem').last()).toHaveText('assistant: Yes. (confirmed)');
}
