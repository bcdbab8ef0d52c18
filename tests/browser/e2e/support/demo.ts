import { test as base, expect } from './fixtures.ts';

/** Tests of the demo page as it is built. */
export const test = base.extend({
  site: 'www/dist',

  demo: async ({ page, server }, use) => {
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    const composer = page.getByRole('textbox', { name: 'Message' });
    await use({
      composer,
      replies: page.locator('.message[data-role=assistant]'),
      bodies: page.locator('.message .body'),
      states: page.locator('.message .state'),
      storedRows: page.locator('#rows .row'),
      async open() {
        await page.goto(server.url);
        await expect(page.getByRole('heading', { name: 'Try to lose a reply.' })).toBeVisible();
      },
      async send(text) {
        await composer.fill(text);
        await composer.press('Enter');
      },
      click: (name) => page.getByRole('button', { name, exact: true }).click(),
      thread: () => new URL(page.url()).hash.slice(1),
    });
    expect(errors).toEqual([]);
  },
});
