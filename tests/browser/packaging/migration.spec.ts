// Runs the chats of examples/migration, before and after their move, on one build of their server.
// The model is a double.

import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { startModel } from './support/model.ts';
import { serve } from './support/programs.ts';
import { checkout, installedExamples } from './support/project.ts';

const [HEAD, TAIL] = ['Warm the pot', ' and wait.'];
const BEGUN = ['user: Tea?', `assistant: ${HEAD}`];
const WHOLE = ['user: Tea?', `assistant: ${HEAD}${TAIL}`];

/** A way to the server that can break open connections, which Chromium's offline mode spares. */
async function startLine(target: string) {
  const sockets = new Set();
  const server = createServer((near) => {
    const far = connect(Number(new URL(target).port), '127.0.0.1');
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    close: () => server.close(),
  };
}

const test = base.extend({
  app: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from here.
    async ({}, use) => {
      const model = await startModel();
      const cwd = join(await installedExamples(), 'migration');
      const env = { PORT: '0', MODEL_URL: model.url };
      const mended = await serve({ cwd, env }, 'npm run build && npm start');
      const stock = await serve({ cwd, env: { ...env, STOCK_SERVER: '1' } }, 'npm start');
      await use({ mended: mended.url, stock: stock.url, model });
      await Promise.all([mended.stop(), stock.stop()]);
      model.close();
    },
    { scope: 'worker', timeout: 300_000 },
  ],

  /** 'stock' has no save route, and stores no reply after a disconnect. */
  server: ['mended', { option: true }],

  /** A new chat in a page. It fails the test if the page throws. */
  chat: async ({ app, server, page, context }, use) => {
    const id = randomUUID();
    const line = await startLine(app[server]);
    const [posted, thrown] = [[], []];
    page.on('pageerror', (error) => thrown.push(error.message));
    page.on('request', (request) => {
      if (request.url().endsWith('/api/chat')) posted.push(request.postDataJSON());
    });
    await use({
      id,
      posted,
      notice: page.locator('output'),
      open: (path, tab = page) => tab.goto(`${line.url}/${path}/${id}`),
      shows: (texts, tab = page) => expect(tab.locator('article p')).toHaveText(texts),
      async send(text, { model = 'quick', button = 'Send' } = {}) {
        const submit = page.getByRole('button', { name: button });
        // A page that was rendered on a server takes no input until it has come alive.
        await expect(async () => {
          await page.getByRole('textbox').clear();
          await page.getByRole('textbox').fill(text);
          await expect(submit).toBeEnabled({ timeout: 500 });
        }).toPass();
        await page.getByRole('combobox').selectOption(model);
        await submit.click();
      },
      async stored() {
        const { data } = await (await fetch(`${app[server]}/api/history?chatId=${id}`)).json();
        return data.rows;
      },
      async goOffline() {
        await context.setOffline(true);
        line.cut();
      },
    });
    line.cut();
    line.close();
    expect(thrown).toEqual([]);
  },
});

for (const [name, from, to] of [
  ['action', 'before', 'after'],
  ['endpoint', 'before', 'after'],
  ['endpoint', 'after', 'repaired'],
]) {
  test(`${name}/${to}: the guide has the real diff, and its size`, () => {
    const guide = readFileSync(join(checkout, 'docs/migration.md'), 'utf8');
    const { stdout } = spawnSync('git', ['diff', '--no-index', '-U1', `${from}.tsx`, `${to}.tsx`], {
      cwd: join(checkout, 'examples/migration/chats', name),
      env: { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null' },
      encoding: 'utf8',
    });
    const hunks = stdout.slice(stdout.indexOf('@@'));
    const diff = hunks.replace(/^@@.*/gm, '@@').replace(/ +$/gm, '');
    expect(guide).toContain(`\`\`\`diff\n${diff}\`\`\``);
    const [added, removed] = [/^\+/gm, /^-/gm].map((sign) => diff.match(sign)?.length ?? 0);
    expect(guide).toContain(`${name}/${to}.tsx) | ${added} | ${removed} |`);
  });
}

const textsOf = (rows) =>
  rows.map(({ role, parts }) => `${role}: ${parts.map(({ text }) => text ?? '').join('')}`);

for (const path of ['action/before', 'action/after', 'endpoint/before', 'endpoint/after']) {
  test(`${path}: the app's habits hold`, async ({ app: { model }, chat, page, browser }) => {
    await chat.open(path);
    await chat.send('Tea?');
    await model.finish(HEAD + TAIL);
    await chat.shows(WHOLE);
    await chat.send('Milk?', { model: 'careful' });
    await model.finish('After.');
    const texts = [...WHOLE, 'user: Milk?', 'assistant: After.'];
    await chat.shows(texts);
    await expect.poll(async () => textsOf(await chat.stored())).toEqual(texts);
    const rows = await chat.stored();

    await test.step('each request has one message, with a UUID, and the model picked', () => {
      const asPosted = ({ id, role, parts }) => ({ id, role, parts });
      expect(chat.posted).toEqual([
        { id: chat.id, message: asPosted(rows[0]), model: 'quick' },
        { id: chat.id, message: asPosted(rows[2]), model: 'careful' },
      ]);
      expect(rows[2].id).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
      expect(rows[3].metadata.model).toBe('careful');
    });

    await test.step('a vote names a row', async () => {
      const vote = page.waitForRequest('**/api/vote');
      await page.getByRole('button', { name: 'Like' }).last().click();
      expect((await vote).postDataJSON()).toEqual({ messageId: rows[3].id });
      await expect(page.getByRole('button', { name: 'Liked' })).toBeVisible();
    });

    await test.step('another device gets the history, with its dates', async () => {
      const other = await browser.newPage();
      await expect(async () => {
        await chat.open(path, other); // again, if the server's cache was stale
        await expect(other.locator('article p')).toHaveText(texts, { timeout: 2000 });
      }).toPass();
      const dates = await other.locator('time').evaluateAll((all) => all.map((it) => it.dateTime));
      expect(dates).toEqual(rows.map(({ metadata }) => metadata.createdAt));
      await other.close();
    });

    await test.step("the app's own error reaches its handler", async () => {
      await expect(chat.notice).toBeEmpty();
      await chat.send('Sugar?', { model: 'premium' });
      await expect(chat.notice).toHaveText('That model is not in your plan.');
    });
  });
}

for (const path of ['endpoint/before', 'endpoint/after']) {
  test(`${path}: an edit replaces a turn`, async ({ app: { model }, chat, page }) => {
    await chat.open(path);
    await chat.send('Tea?');
    await model.finish(HEAD + TAIL);
    await chat.shows(WHOLE);
    for (const drink of ['Coffee', 'Cocoa']) {
      await chat.send(`${drink}?`, { button: 'Replace' });
      await model.finish(`${drink} it is.`);
      const texts = [`user: ${drink}?`, `assistant: ${drink} it is.`];
      await chat.shows(texts);
      await expect.poll(async () => textsOf(await chat.stored())).toEqual(texts);
    }
    await page.reload();
    await chat.shows(textsOf(await chat.stored()));
  });
}

test('before the move, a reload loses the reply so far', async ({ app: { model }, chat, page }) => {
  await chat.open('endpoint/before');
  await chat.send('Tea?');
  await model.say(HEAD);
  await chat.shows(BEGUN);
  await page.reload();
  await chat.shows(['user: Tea?']);
  await model.finish(TAIL);
});

function onDevice(page) {
  return page.evaluate(async () => {
    const done = (request) => new Promise((ok) => (request.onsuccess = () => ok(request.result)));
    const database = await done(indexedDB.open('replykeep'));
    const records = await done(database.transaction('records').objectStore('records').getAll());
    database.close();
    return JSON.stringify(records);
  });
}

/** Text reaches the device a moment after the screen. */
const expectOnDevice = (page, text) => expect.poll(() => onDevice(page)).toContain(text);

for (const path of ['action/after', 'endpoint/repaired']) {
  test(`${path}: a reply survives a reload and a dead network`, async ({
    app: { model },
    chat,
    page,
    context,
  }) => {
    await chat.open(path);
    await chat.send('Tea?');
    await model.say(HEAD);
    await expectOnDevice(page, HEAD);
    await page.reload();
    await chat.shows(BEGUN);
    await model.finish(TAIL);
    await chat.shows(WHOLE);

    await chat.send('Milk?');
    await model.say('Only');
    await chat.shows([...WHOLE, 'user: Milk?', 'assistant: Only']);
    await chat.goOffline();
    await model.finish(' after.');
    await expect.poll(chat.stored).toHaveLength(4);
    await chat.shows([...WHOLE, 'user: Milk?', 'assistant: Only']);
    await context.setOffline(false);
    const texts = [...WHOLE, 'user: Milk?', 'assistant: Only after.'];
    await chat.shows(texts);

    await chat.goOffline();
    await chat.send('Sugar?');
    await chat.shows([...texts, 'user: Sugar?']);
    await context.setOffline(false);
    await model.finish('No.');
    await chat.shows([...texts, 'user: Sugar?', 'assistant: No.']);
    await expect.poll(chat.stored).toHaveLength(6);
    expect(chat.posted).toHaveLength(3);
    await expect(page.locator('[data-notice]')).toHaveCount(0);
    await expect(chat.notice).toBeEmpty();
  });
}

test('a reply that the server fails to save stays, marked', async ({ app, chat, page }) => {
  const texts = ['user: Please lose this', 'assistant: Kept.'];
  await chat.open('action/after');
  await chat.send('Please lose this');
  await app.model.finish('Kept.');
  await expect(page.locator('article').last()).toContainText('Not saved');
  await page.reload();
  await chat.shows(texts);
  await expect(page.locator('article').last()).toContainText('Not saved');
  expect(textsOf(await chat.stored())).toEqual(texts.slice(0, 1));
});

const press = (page, name) => page.getByRole('button', { name }).click();

test.describe('the first step, with the server as it comes', () => {
  test.use({ server: 'stock' });
  test.beforeEach(({ chat }) => chat.open('endpoint/after'));

  test('a stopped reply is kept, with no Retry that could not work', async ({
    app,
    chat,
    page,
  }) => {
    await chat.send('Tea?');
    await app.model.say(HEAD);
    await chat.shows(BEGUN);
    await press(page, 'Stop');
    const notice = page.locator('[data-notice=warning]');
    await expect(notice).toContainText('This reply was stopped. Not saved.');
    // No sooner, or the server could store it before it has seen the page disconnect.
    await app.model.finish(TAIL);
    await expect(notice.getByRole('button')).toHaveText(['Dismiss', 'Discard']);
    await page.reload();
    await chat.shows(BEGUN);
    await press(page, 'Dismiss');
    await expect(page.locator('[data-notice]')).toHaveText('This reply was stopped.');
    expect(textsOf(await chat.stored())).toEqual(['user: Tea?']);
  });

  test('a stop before any text is no failure', async ({ app, chat, page }) => {
    await chat.send('Tea?');
    await chat.shows(['user: Tea?', 'assistant: ']);
    await press(page, 'Stop');
    await expectOnDevice(page, 'isAccepted');
    await app.model.finish(TAIL);
    await expect(page.locator('[data-notice]')).toHaveText('This reply was stopped.');
    await expect(chat.notice).toBeEmpty();
  });

  async function answered({ app, chat, page }) {
    await chat.send('Tea?');
    await app.model.finish(HEAD + TAIL);
    await expect.poll(chat.stored).toHaveLength(2);
    await expectOnDevice(page, TAIL);
  }

  test('a failed delete loses nothing, and one that works leaves no copy', async ({
    app,
    chat,
    page,
  }) => {
    await answered({ app, chat, page });
    const fail = (route) =>
      route.request().method() === 'DELETE' ? route.abort() : route.fallback();
    await page.route('**/api/history?*', fail);
    await press(page, 'Delete');
    await expect(page.locator('nav')).toContainText('Something went wrong.');
    await chat.shows(WHOLE);
    await page.unroute('**/api/history?*');
    await Promise.all([page.waitForURL((url) => url.pathname === '/'), press(page, 'Delete')]);
    expect(await onDevice(page)).not.toContain(HEAD);
  });

  test('a logout leaves no copy, and the next user is shown nothing', async ({
    app,
    chat,
    page,
  }) => {
    await answered({ app, chat, page });
    await Promise.all([page.waitForURL((url) => url.pathname === '/'), press(page, 'Log out')]);
    expect(await onDevice(page)).not.toContain(HEAD);
    await Promise.all([
      page.waitForResponse((it) => it.status() === 403),
      chat.open('endpoint/after'),
    ]);
    await chat.shows([]);
    await expect(chat.notice).toBeEmpty();
  });

  test('the arrows reach the version before an edit', async ({ app, chat, page }) => {
    await answered({ app, chat, page });
    await chat.send('Coffee?', { button: 'Replace' });
    await app.model.finish('Strong.');
    await expect.poll(async () => textsOf(await chat.stored())).toContain('assistant: Strong.');
    await expect(page.getByRole('textbox')).toBeEnabled();
    await press(page, 'Previous version');
    await chat.shows(WHOLE);
    await expect(page.getByRole('button', { name: 'Previous version' })).toBeFocused();
  });
});

test.describe('the second step, with a save route and a server that finishes', () => {
  test.beforeEach(({ chat }) => chat.open('endpoint/repaired'));

  test('a reply that the server loses is stored', async ({ app, chat, page }) => {
    await chat.send('Please lose this');
    await app.model.finish('Kept.');
    const texts = ['user: Please lose this', 'assistant: Kept.'];
    await expect.poll(async () => textsOf(await chat.stored())).toEqual(texts);
    await expect(page.locator('[data-notice]')).toHaveCount(0);
  });

  test('a stopped reply is stored', async ({ app, chat, page }) => {
    await chat.send('Tea?');
    await app.model.say(HEAD);
    await chat.shows(BEGUN);
    await press(page, 'Stop');
    await app.model.finish(TAIL);
    await chat.shows(WHOLE);
    expect(textsOf(await chat.stored())).toEqual(WHOLE);
    await expect(page.locator('[data-notice]')).toHaveText('This reply was stopped.');
  });

  test("the save route refuses another user's chat, and another chat's row", async ({
    app,
    chat,
  }) => {
    await chat.send('Tea?');
    await app.model.finish(HEAD + TAIL);
    await expect.poll(chat.stored).toHaveLength(2);
    const message = { ...(await chat.stored())[1], parts: [] };
    for (const [user, threadId] of [
      ['other', chat.id],
      ['guest', randomUUID()],
    ]) {
      const request = {
        method: 'PUT',
        headers: { cookie: `user=${user}` },
        body: JSON.stringify({ threadId, message }),
      };
      expect((await fetch(`${app.mended}/api/save`, request)).status).toBe(403);
    }
    expect(textsOf(await chat.stored())).toEqual(WHOLE);
  });
});
