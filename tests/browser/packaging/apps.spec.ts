import { expect, test } from './support/fixtures.ts';

const BUILT = 'npm run build && npm start';

/**
 * A name, a folder of examples/, and what a user runs there. Each app opens the thread 'example',
 * has one text box, and lists messages as `role: text (save state)`.
 */
const APPS = [
  ['a plain module script', 'vanilla', 'npm run plain'],
  ['a CDN', 'vanilla', 'npm run cdn'],
  ['webpack', 'vanilla', 'npm run webpack'],
  ['esbuild', 'vanilla', 'npm run esbuild'],
  ["React on Vite's dev server", 'react', 'npm run dev'],
  ['React built by Vite', 'react', BUILT],
  ["Vue on Vite's dev server", 'vue', 'npm run dev'],
  ['Vue built by Vite', 'vue', BUILT],
  ["Svelte on Vite's dev server", 'svelte', 'npm run dev'],
  ['Svelte built by Vite', 'svelte', BUILT],
  ["assistant-ui on Vite's dev server", 'assistant-ui', 'npm run dev'],
  ['assistant-ui built by Vite', 'assistant-ui', BUILT],
  ['Next.js built by Turbopack', 'next', 'npm run build -- --turbopack && npm start'],
  ['Next.js built by webpack', 'next', 'npm run build -- --webpack && npm start'],
  ["Next.js on Turbopack's dev server", 'next', 'npm run dev'],
];

const PROMPT = 'user: Tea? (confirmed)';
const REPLY = 'Warm the pot and wait four minutes.';

// A slow machine may use up the attempts. The notice follows the state.
const replyThatIs = (states: string) => new RegExp(`^assistant: ${REPLY} \\((${states})\\)`);

/** Collects what a developer would find in the console, and requests that leave this machine. */
function watch(page): string[] {
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => {
    const isTheFailedSave = message.text().includes('status of 503');
    if (['error', 'warning'].includes(message.type()) && !isTheFailedSave) {
      problems.push(`${message.text()} at ${message.location().url}`);
    }
  });
  page.on('request', (request) => {
    const { hostname } = new URL(request.url());
    if (!['127.0.0.1', 'localhost'].includes(hostname)) problems.push(request.url());
  });
  return problems;
}

for (const [name, folder, command] of APPS) {
  test(`${name}: a reply outlives a failed save and a reload`, async ({
    page,
    model,
    server,
    startExample,
  }) => {
    const problems = watch(page);
    const messages = page.getByRole('listitem');
    const url = await startExample(folder, command);
    // A page that was rendered on a server takes no input until it has come alive.
    await Promise.all([page.waitForResponse(/\/example\/messages/), page.goto(url)]);

    server.faults.set({ saveFails: true });
    await page.getByRole('textbox').fill('Tea?');
    await page.getByRole('button', { name: 'Send' }).click();
    await model.say('Warm the pot');
    await expect(messages).toHaveText([/^user: Tea\?/, 'assistant: Warm the pot (pending)']);
    await model.finish(' and wait four minutes.');
    await expect(messages).toHaveText([PROMPT, replyThatIs('retrying|unsaved')]);

    await expect(page.locator('[aria-live] [data-notice]')).toHaveText(/Still trying|Not saved/);

    await page.reload();
    await expect(messages).toHaveText([PROMPT, replyThatIs('pending|retrying|unsaved')]);
    expect(server.texts('example')).toEqual(['Tea?']);

    // A reload earns one more attempt, even if they are used up.
    server.faults.set({ saveFails: false });
    await page.reload();
    await expect(messages).toHaveText([PROMPT, replyThatIs('confirmed')]);
    expect(server.texts('example')).toEqual(['Tea?', REPLY]);
    expect(model.calls).toHaveLength(1);
    expect(problems).toEqual([]);
  });
}

test('assistant-ui: edits and regenerations are branches, which outlive a reload', async ({
  page,
  model,
  server,
  startExample,
}) => {
  const problems = watch(page);
  const press = (name: string) => page.getByRole('button', { name }).first().click();
  const shows = (prompt: string, reply: string) =>
    expect(page.getByRole('listitem')).toHaveText([
      `user: ${prompt} (confirmed)`,
      new RegExp(`^assistant: ${reply} \\(`),
    ]);
  await page.goto(await startExample('assistant-ui', 'npm run dev'));
  await page.getByRole('textbox').pressSequentially('Tea?\n');
  await model.finish('Green.');
  await shows('Tea?', 'Green.');

  await press('Regenerate');
  await model.finish('Black.');
  await shows('Tea?', 'Black.');
  await expect(page.getByText('2 of 2')).toBeVisible();

  await press('Edit');
  await page.locator('textarea', { hasText: 'Tea?' }).fill('Coffee?');
  await press('Update');
  await model.finish('Strong.');
  await shows('Coffee?', 'Strong.');
  await expect.poll(() => server.texts('example')).toEqual(['Coffee?', 'Strong.']);

  await page.reload();
  await shows('Coffee?', 'Strong.');
  await press('Previous');
  await expect(page.getByRole('listitem')).toHaveText([/Tea\?/, /Black\./]);
  await page.getByRole('button', { name: 'Previous' }).nth(1).click();
  await expect(page.getByRole('listitem')).toHaveText([/Tea\?/, /Green\./]);
  expect(problems).toEqual([]);
});
