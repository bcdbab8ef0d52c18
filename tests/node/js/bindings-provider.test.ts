// @vitest-environment happy-dom

import { createElement as h, Suspense, startTransition, use } from 'react';
import { createRoot } from 'react-dom/client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ChatProvider, useChatClient } from '../../../js/frameworks/react/index.ts';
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
    const { server, page, makeBackend, clients } = stage(7, { onData: first });
    const reply = nextReply(server);
    page.chat.sendMessage('Hi');
    reply.say('One');
    await page.shows('Hi', 'One');
    await page.update({
      account: '7',
      backend: makeBackend(),
      onData: undefined,
      onFinish: latest,
    });
    reply.write({ type: 'data-note', data: 1 });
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

  test("a late call from one account's component does not reach the next", async () => {
    const { server, page } = stage('ann');
    await expect.poll(() => page.chat.loading).toBe(false);
    const anns = page.chat;
    await page.update({ account: 'bob' });
    await expect.poll(() => page.chat.loading).toBe(false);
    await anns.sendMessage('Secret');
    expect([server.got('start'), page.lines()]).toEqual([[], []]);
  });

  test('its client ends with it', async () => {
    const { page, disposed } = stage('ann');
    await expect.poll(() => page.chat.loading).toBe(false);
    page.unmount();
    await expect.poll(disposed).toEqual([true]);
  });
});

function Page({ seen, waitsFor }) {
  seen.push(useChatClient());
  return waitsFor ? use(waitsFor) : null;
}

test.each([
  ['an update', (update) => update()],
  ['a transition', startTransition],
])("React ends the first account's client, though %s to the next suspends", async (_, schedule) => {
  const [backend, never] = [httpBackend({ fetch: fakeServer().fetch }), new Promise(() => {})];
  const seen = [];
  const root = createRoot(document.createElement('div'));
  onTestFinished(() => root.unmount());
  const render = (account, waitsFor) =>
    root.render(
      h(Suspense, null, h(ChatProvider, { account, backend, wasm }, h(Page, { seen, waitsFor }))),
    );
  render('ann');
  await expect.poll(() => seen[0]?.listUnsaved()).toEqual([]);

  schedule(() => render('bob', never));

  await expect.poll(() => seen[0].listUnsaved().catch(String)).toContain('disposed');
});
