// The examples use Vite 8, whose dev server keeps track of the WASM file by itself.

import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, expectChatToWork, test } from './support/fixtures.ts';
import { checkout, emptyFolder, installedExamples } from './support/project.ts';

const VITE = `node '${checkout}/tests/node_modules/vite-7/bin/vite.js'`;

/** Makes the vanilla example into a Vite app, with the package installed beside it or above it. */
async function viteApp(server, { hoisted = false, cacheDir = undefined }) {
  const [examples, root] = [await installedExamples(), emptyFolder()];
  const app = join(root, 'app');
  const copy = (from, to) => cpSync(join(examples, from), to, { recursive: true });
  mkdirSync(app);
  copy('vanilla', app);
  copy('vanilla/plain.html', join(app, 'index.html'));
  copy('node_modules/replykeep', join(hoisted ? root : app, 'node_modules/replykeep'));
  writeFileSync(join(root, 'package.json'), JSON.stringify({ workspaces: ['app'] }));
  const config = { cacheDir, server: { proxy: { '/api': server.url } } };
  writeFileSync(join(app, 'vite.config.js'), `export default ${JSON.stringify(config)}`);
  return app;
}

for (const cacheDir of ['node_modules/.vite', 'node_modules/.cache/vite/client']) {
  test(`the file is found from ${cacheDir}`, async ({ page, model, server, startExample }) => {
    const url = await startExample(await viteApp(server, { cacheDir }), VITE);

    await Promise.all([page.waitForRequest(`**/${cacheDir}/deps/replykeep.js?*`), page.goto(url)]);

    await expectChatToWork(page, model);
  });
}

test('in a monorepo the error asks for `wasm`, and a `?url` import gives it', async ({
  page,
  model,
  server,
  startExample,
}) => {
  const app = await viteApp(server, { hoisted: true });
  await page.goto(await startExample(app, VITE));
  await expect(page.getByRole('alert')).toContainText('give its URL to createChatClient as `wasm`');

  const mended = await viteApp(server, { hoisted: true });
  writeFileSync(
    join(mended, 'main.js'),
    `import { createChatClient, httpBackend } from 'replykeep';
    import * as notice from 'replykeep/notice';
    import wasm from 'replykeep/replykeep.wasm?url';
    import { showChat } from './view.js';
    const client = createChatClient({ account: false, backend: httpBackend(), wasm });
    showChat(client.thread('example'), notice);`,
  );
  await page.goto(await startExample(mended, VITE));
  await expectChatToWork(page, model);
});
