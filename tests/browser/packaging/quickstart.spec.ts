// Makes a Next.js app from the samples of the README and the quickstart, as they stand there, and
// does what those pages tell their reader to do. The model is the quickstart's stand-in.

import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { serve } from './support/programs.ts';
import { installedExamples } from './support/project.ts';
import { findSamples, nameOf } from './support/samples.ts';

const samples = await findSamples();
const files = samples.filter((sample) => sample.page === 'docs/quickstart.md' && nameOf(sample));
const REPLY = 'This reply is slow, so that you have time to break something before it ends.';

// A dev server compiles each route at its first request.
const expectSoon = expect.configure({ timeout: 60_000 });

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from here.
  app: async ({}, use) => {
    const examples = await installedExamples();
    const cwd = join(examples, 'quickstart');
    cpSync(join(examples, 'next/app/layout.tsx'), join(cwd, 'app/layout.tsx'));
    function write(file: string, code: string) {
      mkdirSync(dirname(join(cwd, file)), { recursive: true });
      writeFileSync(join(cwd, file), code);
    }
    write('package.json', JSON.stringify({ scripts: { dev: 'next dev --hostname 127.0.0.1' } }));
    // As `create-next-app` sets it.
    write('next.config.mjs', 'export default { cacheComponents: true };');
    write('tsconfig.json', JSON.stringify({ compilerOptions: { paths: { '@/*': ['./*'] } } }));
    let server: Awaited<ReturnType<typeof serve>> | undefined;
    let port = '0';
    async function stop() {
      await server?.stop();
      expect.soft(server?.output() ?? '', 'Next.js accepts the page').not.toContain('Error: Route');
      server = undefined;
    }
    await use({
      write,
      stop,
      /** Writes the files that the quickstart has given by the end of a step. */
      followTo(step: number) {
        const given = files.filter(({ heading }) => Number.parseInt(heading, 10) <= step);
        for (const sample of given) write(nameOf(sample), sample.code);
      },
      /** Keeps its port, as the browser's storage belongs to an origin. */
      async start() {
        await stop();
        server = await serve({ cwd, env: { PORT: port } }, 'npm run dev');
        port = new URL(server.url).port;
        return server.url;
      },
      stored: (thread: string) =>
        new Map(JSON.parse(readFileSync(join(cwd, 'chats.json'), 'utf8'))).get(thread),
    });
    await stop();
    rmSync(cwd, { recursive: true });
  },
});

const lastMessage = (page) => page.locator('form > p:has(small)').last();

async function send(page, text: string) {
  // A page that was rendered on a server takes no input until it has come alive.
  await expectSoon(page.locator('next-route-announcer')).toBeAttached();
  await page.getByRole('textbox').fill(text);
  await page.getByRole('textbox').press('Enter');
  await expectSoon(page.getByText(text)).toBeVisible();
}

test("the README's first sample works on a plain AI SDK route", async ({ app, page }) => {
  const { code } = samples.find(({ page, language }) => page === 'README.md' && language !== 'sh');
  app.followTo(2);
  app.write('app/page.tsx', code);
  await page.goto(await app.start());

  await send(page, 'Tea?');
  await expectSoon(lastMessage(page)).toContainText(`${REPLY} (confirmed)`);
  await send(page, 'Milk?');
  await expectSoon(lastMessage(page)).toContainText(/This reply is slow.*\(pending\)/);
  // By now the first words are on the device.
  await expectSoon(lastMessage(page)).toContainText('so that you have');
  await page.reload();

  await expectSoon(lastMessage(page)).toContainText(/This reply is slow.*This reply was cut off\./);
  await expect(page.locator('form > p')).toContainText(['Tea?', REPLY, 'Milk?', 'This reply']);
  await expect(page.locator('form > p')).toHaveCount(4);
});

test('the quickstart keeps, flags and then repairs a reply', async ({ app, page }) => {
  await test.step('4: the server dies in mid-reply', async () => {
    app.followTo(4);
    await page.goto(`${await app.start()}/chat/first`);
    await send(page, 'Hello');
    await expectSoon(lastMessage(page)).toContainText('so that you');
    await app.stop();
    await expect(lastMessage(page)).toContainText('so that you');
    // Leaving first keeps the dev server from reloading the page while the test does.
    await page.goto('about:blank');
    await page.goto(`${await app.start()}/chat/first`);
    await expectSoon(lastMessage(page)).toContainText(/is slow.*This reply was cut off\./);
  });

  await test.step('5: the server drops a reply', async () => {
    await page.goto('about:blank');
    app.followTo(5);
    await page.goto(`${await app.start()}/chat/second`);
    await send(page, 'Hello');
    await expectSoon(lastMessage(page)).toContainText(`${REPLY} (confirmed)`);
    await send(page, 'Please lose this');
    await expectSoon(lastMessage(page)).toContainText('Not saved.');
    await page.reload();
    await expectSoon(lastMessage(page)).toContainText(`${REPLY} (unsaved)`);
    expect(app.stored('second').map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
  });

  await test.step('6: the page repairs it', async () => {
    await page.goto('about:blank');
    app.followTo(6);
    await page.goto(`${await app.start()}/chat/third`);
    await send(page, 'Please lose this');
    await expectSoon(lastMessage(page)).toContainText(`${REPLY} (confirmed)`);
    expect(app.stored('third').map(({ role }) => role)).toEqual(['user', 'assistant']);
  });

  await test.step('6: a thread that is deleted in mid-reply stays deleted', async () => {
    await send(page, 'Again');
    await expectSoon(lastMessage(page)).toContainText(/is slow.*\(pending\)/);
    expect((await page.request.delete(new URL('/api/chat/third', page.url()).href)).status()).toBe(
      204,
    );
    await expectSoon(page.getByText('no longer available').first()).toBeVisible();
    expect(app.stored('third')).toBeNull();
  });
});
