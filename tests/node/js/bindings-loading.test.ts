// @vitest-environment happy-dom
// In a file of its own, since the WebAssembly cannot fail to load once it has loaded.

import { describe, expect, test, vi } from 'vitest';
import { react, strictReact } from './support/bindings/react.ts';
import { mount, newClient } from './support/bindings/stage.ts';
import { svelte } from './support/bindings/svelte.ts';
import { vue } from './support/bindings/vue.ts';
import { chatError } from './support/client.ts';

const wasm = import.meta.url.replace(/ts$/, 'missing');

describe.each(Object.entries({ react, strictReact, vue, svelte }))('%s', (_, driver) => {
  test.each([
    ['before', () => {}],
    ['after', (client) => client.ready.catch(() => {})],
  ])('`onError` hears once that the file is missing, mounted %s that', async (_, wait) => {
    const { client } = newClient({}, { wasm });
    const onError = vi.fn();
    await wait(client);
    const page = mount(driver, { client, id: 't1', onError });
    await expect.poll(page.status).toBe('error');
    await page.chat.sendMessage('Go');
    await page.shows('Go');
    expect(onError.mock.calls).toEqual([[chatError('wasm', 'Serve the file'), { threadId: 't1' }]]);
  });
});
