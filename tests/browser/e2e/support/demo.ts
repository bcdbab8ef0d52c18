import { test as base, expect, until } from './fixtures.ts';

/** Tests of the demo page as it is built. */
export const test = base.extend({
  site: 'www/dist',

  demo: async ({ page, server }, use) => {
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    const composer = page.getByRole('textbox', { name: 'Message' });
    const click = (name) => page.getByRole('button', { name, exact: true }).click();
    const thread = () => new URL(page.url()).hash.slice(1);
    await use({
      composer,
      replies: page.locator('.message[data-role=assistant]'),
      bodies: page.locator('.message .body'),
      states: page.locator('.message .state'),
      announcer: page.locator('#announcer'),
      storedRows: page.locator('#rows .row'),
      async open() {
        await page.goto(server.url);
        await expect(page.getByRole('heading', { name: 'Try to lose a reply.' })).toBeVisible();
      },
      async send(text) {
        await composer.fill(text);
        await composer.press('Enter');
      },
      async newChat() {
        const before = thread();
        await click('New chat');
        await until(thread).not.toBe(before);
      },
      attach: (name, bytes) =>
        page
          .locator('#files')
          .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.alloc(bytes, 'a') }),
      async chooseBackend(name) {
        await page.getByLabel('Backend').selectOption(name);
        await click('Open');
        await page.waitForURL(/backend=/);
        await expect(page.getByRole('heading', { name: 'Try to lose a reply.' })).toBeVisible();
      },
      click,
      thread,
    });
    expect(errors).toEqual([]);
  },
});
