// Server rendering, in Node with no document. Each framework's own tests hydrate this same HTML.

import { describe, expect, test, vi } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { assistantUi } from './support/bindings/assistant-ui.ts';
import { react, reactProvider } from './support/bindings/react.ts';
import { HISTORY, newClient } from './support/bindings/stage.ts';
import { svelte, svelteProvider } from './support/bindings/svelte.ts';
import { vue, vueProvider } from './support/bindings/vue.ts';
import { chatError, row } from './support/client.ts';

describe.each(Object.entries({ react, vue, svelte }))('%s', (_, driver) => {
  const render = async (options, probe = { renders: [] }) => driver.renderOnServer(options, probe);

  test('it renders the initial messages as ready, and leaves the client untouched', async () => {
    const { client, server } = newClient({ savedBy: 'server' });
    // The only ways in which a binding could start the client, or leave something in it.
    const entries = [vi.spyOn(client, 'thread'), vi.spyOn(client.threads, 'subscribe')];
    const options = { client, id: 't1', messages: HISTORY, onFinish() {}, body: {} };
    expect(await render(options)).toBe(driver.serverHtml);
    await client.ready;
    for (const entry of entries) expect(entry).not.toHaveBeenCalled();
    expect(server.requests).toEqual([]);
  });

  test("one client does not show one request's messages to the next", async () => {
    const { client } = newClient();
    const own = (text) => ({ client, id: 'home', messages: [row('m', 'user', text)] });
    expect(await render(own('First secret'))).toContain('First secret');
    const second = await render(own('Second secret'));
    expect(second).toContain('Second secret');
    expect(second).not.toContain('First');
    expect(await render({ client, id: 'home' })).not.toContain('secret');
  });

  test("a database's rows have the shape that the runtime will give them", async () => {
    const probe = { renders: [] };
    const messages = [{ ...row(7n, 'user', 'Hi'), metadata: { at: new Date(0) } }];
    await render({ client: newClient().client, id: 5, messages }, probe);
    expect(probe.read().id).toBe('5');
    expect(probe.read().messages).toMatchObject([
      { id: '7', metadata: { at: '1970-01-01T00:00:00.000Z' } },
    ]);
  });

  test.each([
    [{ client: undefined }, "'client' must be what createChatClient returns"],
    [{ transport: {} }, 'Give its options to httpBackend'],
    [{ generateId: () => 'x' }, 'Give it to createChatClient'],
    [{ throttle: -1 }, "'throttle' must be milliseconds"],
    [{ messages: {} }, "'messages' must be an array"],
    [{ onFinsh() {} }, "there is no option 'onFinsh'"],
  ])('%o is refused', async (bad, words) => {
    await expect(render({ client: newClient().client, id: 't1', ...bad })).rejects.toEqual(
      chatError('invalid-option', words),
    );
  });
});

test.each([
  ['React', reactProvider],
  ['Vue', vueProvider],
  ['Svelte', svelteProvider],
])("%s's provider renders its chat if there is an account, with no request", async (_, driver) => {
  const fetch = vi.fn();
  const backend = httpBackend({ fetch, savedBy: 'server' });
  const probe = { renders: [], clients: new Set() };
  expect(await driver.renderOnServer({ account: undefined, backend }, probe)).toContain('Waiting');
  expect(await driver.renderOnServer({ account: 'ann', backend }, probe)).toContain('ready');
  expect(fetch).not.toHaveBeenCalled();
});

test("assistant-ui renders each request's own messages, and leaves the client untouched", () => {
  const { client } = newClient({ savedBy: 'server' });
  const entries = [vi.spyOn(client, 'thread'), vi.spyOn(client.threads, 'subscribe')];
  const probe = { renders: [] };
  const render = (messages) => assistantUi.renderOnServer({ client, id: 'home', messages }, probe);
  expect(render([row('m', 'user', 'A secret')])).toContain('A secret');
  expect(probe.read().thread.getState().isRunning).toBe(false);
  expect(render(undefined)).not.toContain('secret');
  for (const entry of entries) expect(entry).not.toHaveBeenCalled();
});
