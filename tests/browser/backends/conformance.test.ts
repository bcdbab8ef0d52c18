// One suite against every backend. Each test lists the checks that its backend does not promise.

import { readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import { startAutoBot } from '../../../www/doubles/autobot/index.ts';
import { startNextcloud } from '../../../www/doubles/nextcloud/index.ts';
import { startOpenHuman } from '../../../www/doubles/openhuman/index.ts';
import { textModel } from '../../../www/server/models/text-model.ts';
import { startServer } from '../../../www/server/server.ts';
import { expect, test } from './conformance-fixture.ts';
import { startJobsServer } from './conformance-jobs-server.ts';

const RESUME = 'resumeTurn gives null when no turn is running';
const RECOVERY = [
  'a reply whose events are all missed is recovered',
  'a reload during a turn loses nothing',
];
const LOST_START = 'a start whose answer is lost makes one reply';
const SAVES = ['a save that fails is made again', 'a save whose answer is lost makes one row'];
const IDEMPOTENCE = 'an idempotent save of a stored row adds none';
const STOP = 'a stop causes no error, and the next turn works';
const NEW_TEXT = 'a regenerated row has only the new text';
const REGENERATE = ['a regenerated reply takes the place of the old one', NEW_TEXT];
const TOOL = 'a tool turn is stored with its calls and their results';
const EDIT = 'an edit replaces its prompt and all that follows';
const LENGTH = [
  'long and non-ASCII text is stored whole',
  'a thread longer than a page is read to its start',
];
const DELETE_ROW = 'deleteMessage removes one row, and may be repeated';
const DELETE_THREAD = 'deleteThread removes every row';

/** No test here gives a `toolPrompt`. */
const skipped = (...names) =>
  Object.fromEntries([TOOL, ...names].flat().map((name) => [name, 'skipped']));

test.describe.configure({ timeout: 180_000 });

test('memoryBackend conforms', async ({ app, suite }) => {
  await app.page.evaluate(async () => {
    const backend = (await import('replykeep/testing')).memoryBackend({ wordDelayMs: 5 });
    window.createBackend = () => backend;
  });

  expect(await suite.exceptions()).toEqual(skipped(RECOVERY, LOST_START, EDIT));
});

for (const [options, skips] of [
  [{ savedBy: 'both', idempotentTurns: true }, [SAVES]],
  [{ savedBy: 'server' }, [SAVES]],
  [
    { savedBy: 'device' },
    [RECOVERY, LOST_START, SAVES, IDEMPOTENCE, DELETE_ROW, DELETE_THREAD, LENGTH, EDIT, NEW_TEXT],
  ],
]) {
  test(`httpBackend conforms with savedBy '${options.savedBy}'`, async ({ app, site, suite }) => {
    let replies = 0;
    const model = textModel('counting', async function* () {
      yield* ['Reply ', 'number ', String(++replies)];
    });
    const server = await suite.serve(startServer({ model }));
    // The example server has no CORS, so the page must come from its origin.
    await app.page.route(
      ({ pathname }) => !pathname.startsWith('/api/'),
      async (route) => {
        const url = route.request().url().replace(server.url, site.url);
        await route.fulfill({ response: await route.fetch({ url }) });
      },
    );
    await app.page.goto(server.url);
    await suite.use('replykeep', 'httpBackend', options);

    expect(await suite.exceptions()).toEqual(skipped(...skips));
  });
}

for (const mode of ['before-fix', 'after-fix']) {
  test(`openHumanBackend conforms against a double from ${mode}`, async ({ suite }) => {
    const server = await suite.serve(startOpenHuman({ mode }));
    const options = { baseUrl: server.url, token: server.token };
    await suite.use('replykeep/openhuman', 'openHumanBackend', options, server);

    expect(await suite.exceptions()).toEqual(skipped(IDEMPOTENCE, DELETE_ROW, EDIT));
  });
}

test('autoBotBackend conforms against a double from after-fix', async ({ suite }) => {
  const server = await suite.serve(startAutoBot({ mode: 'after-fix' }));
  await suite.use('replykeep/autobot', 'autoBotBackend', { baseUrl: server.url }, server);

  const skips = skipped(RESUME, SAVES, IDEMPOTENCE, STOP, REGENERATE, DELETE_ROW, EDIT);
  expect(await suite.exceptions()).toEqual(skips);
});

test('autoBotBackend with repair conforms against a double from before-fix', async ({ suite }) => {
  const server = await suite.serve(startAutoBot({ mode: 'before-fix' }));
  const options = { baseUrl: server.url, repair: true };
  await suite.use('replykeep/autobot', 'autoBotBackend', options, server);

  // This server keeps no copy of a reply, so one that is never received cannot be recovered.
  const impossible = [...RECOVERY, LOST_START];
  const skips = skipped(RESUME, SAVES, IDEMPOTENCE, STOP, REGENERATE, DELETE_ROW, EDIT);
  expect(await suite.exceptions(impossible)).toEqual(skips);
});

test('nextcloudBackend conforms against a double', async ({ suite }) => {
  const server = await suite.serve(startNextcloud());
  const options = { baseUrl: server.url, pollEveryMs: 20 };
  await suite.use('replykeep/nextcloud', 'nextcloudBackend', options, server);

  expect(await suite.exceptions()).toEqual(skipped(IDEMPOTENCE, EDIT));
});

test('the example in docs/backends.md is under 80 lines, and conforms', async ({ suite }) => {
  const page = readFileSync(new URL('../../../docs/backends.md', import.meta.url), 'utf8');
  const [, example] = /```ts\n(.*?)```/s.exec(page);
  const { code } = await transform(example, { loader: 'ts' });
  const server = await suite.serve(startJobsServer());
  await suite.use(`data:text/javascript,${encodeURIComponent(code)}`, 'jobsBackend', server.url);

  expect(example.split('\n').length).toBeLessThan(80);
  const skips = skipped(SAVES, IDEMPOTENCE, REGENERATE, DELETE_ROW, DELETE_THREAD, EDIT);
  expect(await suite.exceptions()).toEqual(skips);
});
