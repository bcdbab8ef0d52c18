import { resolve } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { textOf } from '../../../../www/server/chat/rows.ts';
import { chooseModel } from '../../../../www/server/models/choose.ts';
import { startServer } from '../../../../www/server/server.ts';
import { startModel } from './model.ts';
import { serve } from './programs.ts';
import { installedExamples } from './project.ts';

export { expect };

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from here.
  model: async ({}, use) => {
    const model = await startModel();
    await use(model);
    model.close();
  },

  /** The example server, which asks that model. */
  server: async ({ model }, use) => {
    const env = { MODEL_URL: model.url, MODEL_NAME: 'double' };
    const server = await startServer({ model: chooseModel(env) });
    await use({ ...server, texts: (thread) => server.store.rows(thread).map(textOf) });
    await server.close();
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
