// @vitest-environment happy-dom

import { describe, expect, test, vi } from 'vitest';
import { httpBackend } from '../../../js/index.ts';
import { reactProvider } from './support/bindings/react.ts';
import { mount, nextReply, wasm } from './support/bindings/stage.ts';
import { svelteProvider } from './support/bindings/svelte.ts';
import { vueProvider } from './support/bindings/vue.ts';
import { fakeServer } from './support/server.ts';

describe.each([
  ['React in StrictMode', reactProvider],
  ['Vue', vueProvider],
  ['Svelte', svelteProvider],
])('%s', (_, driver) => {
  function stage(account, options = {}) {
    const server = fakeServer();
    const makeBackend = () => httpBackend({ fetch: server.fetch });
    const page = mount(driver, { account, backend: makeBackend(), wasm, ...options });
    const clients = () => [...page.probe.clients].filter(Boolean);
    const isDisposed = (client) =>
      client.listUnsaved().then(
        () => false,
        ({ message }) => /disposed/.test(message),
      );
    const disposed = () => Promise.all(clients().map(isDisposed));
    return { server, page, makeBackend, clients, disposed };
  }

  test('it waits for the account, and then its hooks find the client', async () => {
    const { server, page } = stage(undefined);
    await page.shows('Waiting');
    expect(server.requests).toEqual([]);
    await page.update({ account: 'ann' });
    await page.chat.sendMessage('Hi');
    await page.shows('Hi', 'Reply 1');
    await expect.poll(page.titles).toBe('Hi');
  });

  test('another account sees nothing of the first, whose chat is there when it returns', async () => {
    const { page, disposed } = stage('ann');
    await page.chat.sendMessage('Secret');
    await expect.poll(() => page.chat.messages[1]?.save.state).toBe('confirmed');

    await page.update({ account: 'bob' });
    expect(page.lines()).toEqual([]);
    await expect.poll(() => page.chat.loading).toBe(false);
    expect([page.lines(), await disposed()]).toEqual([[], [true, false]]);

    await page.update({ account: null });
    await page.shows('Waiting');
    await expect.poll(disposed).toEqual([true, true]);

    await page.update({ account: 'ann' });
    await page.shows('Secret', 'Reply 1');
  });

  test('a render with a new backend object keeps the reply going, and brings its callbacks', async () => {
    const [first, latest] = [vi.fn(), vi.fn()];
    const { server, page, makeBackend, clients } = stage(7, { onFinish: first });
    const reply = nextReply(server);
    page.chat.sendMessage('Hi');
    reply.say('One');
    await page.shows('Hi', 'One');
    await page.update({ account: '7', backend: makeBackend(), onFinish: latest });
    reply.say(' two');
    reply.end();
    await page.shows('Hi', 'One two');
    await expect.poll(() => latest).toHaveBeenCalledOnce();
    expect([first.mock.calls, clients().length]).toEqual([[], 1]);
  });

  test('after a logout it makes no new client until the account has changed', async () => {
    const { page, clients } = stage('ann');
    await page.chat.sendMessage('Secret');
    await clients()[0].logout();
    await page.update({ account: 'ann' });
    await page.shows();
    expect(clients()).toHaveLength(1);

    await page.update({ account: undefined });
    await page.shows('Waiting');
    await page.update({ account: 'ann' });
    await page.chat.sendMessage('Again');
    await page.shows('Again', 'Reply 2');
  });

  test('its client ends with it', async () => {
    const { page, disposed } = stage('ann');
    await expect.poll(() => page.chat.loading).toBe(false);
    page.unmount();
    await expect.poll(disposed).toEqual([true]);
  });
});
