// @vitest-environment happy-dom

import { describe, expect, test } from 'vitest';
import { react, strictReact } from './support/bindings/react.ts';
import { mount, newClient } from './support/bindings/stage.ts';
import { svelte } from './support/bindings/svelte.ts';
import { vue } from './support/bindings/vue.ts';
import { historyOf, textOf } from './support/client.ts';

const SLOW = { timeout: 20_000 };
const messages = historyOf(1_100);

describe.each(Object.entries({ react, strictReact, vue, svelte }))('%s', (_, driver) => {
  test.each([
    ['before', () => {}],
    ['after', (client) => client.ready],
  ])('a long seed never leaves the page, mounted %s the start', SLOW, async (_, wait) => {
    const { client } = newClient();
    await wait(client);
    const page = mount(driver, { client, id: 't1', messages });
    const first = page.element.querySelector('p');
    await expect.poll(() => page.chat.messages[0]?.save.onDevice, SLOW).toBe(true);
    expect(page.lines()).toEqual(messages.map(textOf));
    expect(first.isConnected).toBe(true);
  });
});
