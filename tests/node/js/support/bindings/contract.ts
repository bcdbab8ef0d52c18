// What every framework's binding must do in a page. The page is happy-dom, and the server a double.

import { expect, onTestFinished, test, vi } from 'vitest';
import { lastAssistantMessageIsCompleteWithToolCalls } from '../../../../../js/index.ts';
import { row, saved, textOf, texts } from '../client.ts';
import { HISTORY, mount, newClient, nextReply } from './stage.ts';

const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithToolCalls;
const bodies = (server) => server.got('start').map(({ body }) => body);

export function bindingContract(driver) {
  /** Mounts on the thread 't1', sends a prompt, and waits for the reply's first word. */
  async function midReply(options = {}, clientOptions = {}) {
    const { client, server } = newClient({}, clientOptions);
    const page = mount(driver, { client, id: 't1', ...options });
    const reply = nextReply(server);
    const sent = page.chat.sendMessage({ text: 'Go' });
    reply.say('One');
    await expect.poll(() => page.lines().at(-1)).toBe('One');
    return { client, server, page, reply, sent };
  }

  test('a prompt is sent once, and its reply streams in and is listed', async () => {
    const onFinish = vi.fn();
    const { client, server, page, reply } = await midReply({ onFinish });
    expect(page.status()).toBe('streaming');
    reply.say(' two');
    reply.end();
    await saved(client.thread('t1'));
    await page.shows('Go', 'One two');
    await expect.poll(page.status).toBe('ready');
    await expect.poll(page.titles).toBe('Go');
    expect(server.got('start')).toHaveLength(1);
    expect(onFinish).toHaveBeenCalledOnce();
  });

  test('a message that the store loses is in `missing`, until `retry` restores it', async () => {
    const { client, server } = newClient({ savedBy: 'client' });
    server.rows().push(...HISTORY);
    const page = mount(driver, { client, id: 't1' });
    await page.shows('Hi', 'Hello');
    expect(page.chat.missing).toEqual([]);

    server.rows().pop();
    page.chat.refetch();
    await page.shows('Hi');
    await expect.poll(() => page.chat.missing.map(textOf)).toEqual(['Hello']);

    page.chat.retry('a0');
    await page.shows('Hi', 'Hello');
    await expect.poll(() => page.chat.missing).toEqual([]);
  });

  test('`accept` stops flagging a reply that the store lacks', async () => {
    const { client, server } = newClient({ savedBy: 'client' });
    const { save } = server.answers;
    server.answers.save = (request) =>
      request.body.role === 'user' ? save(request) : new Response('No', { status: 400 });
    const page = mount(driver, { client, id: 't1' });
    const state = () => page.chat.messages[1]?.save.state;
    page.chat.sendMessage('Go');
    await expect.poll(state).toBe('unsaved');

    page.chat.accept('r1');

    await expect.poll(state).toBe('accepted');
  });

  test("it hydrates the server's HTML though the client knows more, and then catches up", async () => {
    const complaints = [vi.spyOn(console, 'error'), vi.spyOn(console, 'warn')];
    onTestFinished(() => vi.restoreAllMocks());
    const { client } = newClient();
    await client.thread('t1', { messages: HISTORY }).sendMessage('More');
    await expect.poll(() => client.threads.getSnapshot().threads).toHaveLength(1);

    const page = mount(driver, { client, id: 't1', messages: HISTORY }, driver.serverHtml);
    expect(page.lines()).toEqual(['Hi', 'Hello']);
    await page.shows('Hi', 'Hello', 'More', 'Reply 1');
    await expect.poll(page.titles).toBe('Hi');
    expect(page.served.map((line) => line.isConnected)).toEqual([true, true]);
    for (const complaint of complaints) expect(complaint).not.toHaveBeenCalled();
  });

  test.each([
    ['before', () => {}],
    ['after', (client) => client.ready],
  ])('initial messages never leave the screen, when mounted %s loading', async (_, wait) => {
    const { client, server } = newClient({ savedBy: 'server' });
    server.rows().push(...HISTORY);
    await wait(client);
    const page = mount(driver, { client, id: 't1', messages: HISTORY });
    const first = [...page.element.querySelectorAll('p')];
    expect(page.lines()).toEqual(['Hi', 'Hello']);
    await expect.poll(() => page.chat.loading).toBe(false);
    expect(first.map((line) => line.isConnected)).toEqual([true, true]);
  });

  test('a delta renders only its own message', async () => {
    const { page, reply } = await midReply({ messages: HISTORY });
    await expect
      .poll(() => page.chat.messages.map(({ save }) => save.onDevice))
      .toEqual([true, true, true, true]);
    await expect.poll(() => page.chat.messages[2].save.state).toBe('confirmed');
    page.probe.renders.length = 0;
    reply.say(' two');
    await page.shows('Hi', 'Hello', 'Go', 'One two');
    expect(new Set(page.probe.renders)).toEqual(new Set(['One two']));
  });

  test.each(['throttle', 'experimental_throttle'])(
    '%s holds deltas back, but not the end of the turn',
    async (name) => {
      const { client, server } = newClient();
      const page = mount(driver, { client, id: 't1', [name]: 3_600_000 });
      const witness = mount(driver, { client, id: 't1' });
      const reply = nextReply(server);
      page.chat.sendMessage('Go');
      reply.say('One');
      await witness.shows('Go', 'One');
      const shown = page.lines();
      expect(page.status()).toBe('streaming');
      reply.say(' two');
      await witness.shows('Go', 'One two');
      expect(page.lines()).toEqual(shown);
      reply.end();
      await expect.poll(page.status).toBe('ready');
      expect(page.lines()).toEqual(['Go', 'One two']);
    },
  );

  test('a delta that was held back shows when the wait is over', async () => {
    const { page, reply } = await midReply({ throttle: 100 });
    reply.say(' two');
    await page.shows('Go', 'One two');
    expect(page.status()).toBe('streaming');
  });

  test('`body` and the callbacks are those of the latest render', async () => {
    const { client, server } = newClient();
    const [stale, fresh, added] = [vi.fn(), vi.fn(), vi.fn()];
    const page = mount(driver, { client, id: 't1', body: { model: 'a' }, onFinish: stale });
    const { sendMessage } = page.chat;
    await page.update({ body: () => ({ model: 'b' }), onFinish: stale });
    const reply = nextReply(server);
    const sent = sendMessage('Go');
    await page.update({ onFinish: fresh, onData: added });
    reply.write({ type: 'data-note', data: 1 });
    reply.end();
    await sent;
    await expect.poll(() => fresh).toHaveBeenCalledOnce();
    expect(added).toHaveBeenCalledOnce();
    expect(stale).not.toHaveBeenCalled();
    expect(bodies(server)[0].model).toBe('b');
    expect(page.chat.sendMessage).toBe(sendMessage);
  });

  test("the client's callbacks serve where the component has none", async () => {
    const [onFinish, onData] = [vi.fn(), vi.fn()];
    const { reply } = await midReply({ onData }, { onFinish });
    reply.end();
    await expect.poll(() => onFinish).toHaveBeenCalledOnce();
  });

  test('after unmounting, the reply streams on, its tool runs and it is saved', async () => {
    const onFinish = vi.fn();
    const { client, server, page, reply } = await midReply({
      onToolCall: ({ toolCall: { toolCallId } }) => addToolOutput({ toolCallId, output: 'Paris' }),
      sendAutomaticallyWhen: () => server.got('start').length === 1,
      onFinish,
    });
    const { addToolOutput } = page.chat;
    page.unmount();
    reply.say(' two');
    reply.call('locate');
    reply.end();
    await expect.poll(() => onFinish).toHaveBeenCalledTimes(2);
    await saved(client.thread('t1'));
    expect(bodies(server)[1].messages[1].parts.at(-1)).toMatchObject({ output: 'Paris' });
    expect(texts(client.thread('t1'))).toEqual(['Go', 'One twoReply 1']);
    expect(server.got('stop')).toEqual([]);
  });

  test('a component that mounts in mid-reply shows it, and takes over the callbacks', async () => {
    const [gone, here] = [vi.fn(), vi.fn()];
    const { client, page, reply } = await midReply({ onFinish: gone });
    page.unmount();
    await mount(driver, { client, id: 't1', onFinish: here }).shows('Go', 'One');
    reply.end();
    await expect.poll(() => here).toHaveBeenCalledOnce();
    expect(gone).not.toHaveBeenCalled();
  });

  test('two components both hear the end, but only the sender gives the body and runs the tool', async () => {
    const { client, server } = newClient();
    const [sender, other] = ['sender', 'other'].map((from) => {
      const options = { body: { from }, onToolCall: vi.fn(), onFinish: vi.fn() };
      return { ...options, page: mount(driver, { client, id: 't1', ...options }) };
    });
    await expect.poll(() => other.page.chat.loading).toBe(false);
    const reply = nextReply(server);
    sender.page.chat.sendMessage('Go');
    reply.say('One');
    reply.call('locate');
    reply.end();
    await other.page.shows('Go', 'One');
    await expect.poll(() => sender.onToolCall).toHaveBeenCalledOnce();
    expect(other.onToolCall).not.toHaveBeenCalled();
    expect(sender.onFinish).toHaveBeenCalledOnce();
    expect(other.onFinish).toHaveBeenCalledOnce();
    expect(bodies(server)[0].from).toBe('sender');
  });

  test('a new id switches thread, and the old reply ends with the callbacks that it had', async () => {
    const [first, second] = [vi.fn(), vi.fn()];
    const { client, server, page, reply } = await midReply({ onFinish: first });
    await page.update({ id: 2, messages: [row('x', 'user', 'Elsewhere')], onFinish: second });
    expect(page.lines()).toEqual(['Elsewhere']);
    expect([page.chat.id, page.status()]).toEqual(['2', 'ready']);
    reply.say(' two');
    reply.end();
    await saved(client.thread('t1'));
    expect([first.mock.calls.length, second.mock.calls.length]).toEqual([1, 0]);

    await page.chat.sendMessage('Next');
    expect(bodies(server).map(({ id }) => id)).toEqual(['t1', '2']);
    await page.update({ id: 't1' });
    await page.shows('Go', 'One two');
  });

  test("a tool that answers after the id has changed answers its own thread's call", async () => {
    const { server, page, reply } = await midReply({
      onToolCall: ({ toolCall: { toolCallId } }) => addToolOutput({ toolCallId, output: 'Paris' }),
      sendAutomaticallyWhen,
    });
    const { addToolOutput } = page.chat;
    await page.update({ id: 't2' });
    reply.call('locate');
    reply.end();
    await expect.poll(() => bodies(server)[1]?.id).toBe('t1');
    expect(page.chat.error).toBeUndefined();
  });

  test('initial messages that outlast their id are not copied into the next thread', async () => {
    const { client } = newClient();
    const page = mount(driver, { client, id: 't1', messages: HISTORY });
    await page.update({ id: 't2' });
    await page.chat.sendMessage('Go');
    expect(texts(client.thread('t2'))).toEqual(['Go', 'Reply 1']);
  });

  test('nor are those that came after the thread was opened', async () => {
    const { client } = newClient();
    const page = mount(driver, { client, id: 't1', messages: [] });
    await page.update({ messages: HISTORY });
    await page.update({ id: 't2', messages: HISTORY });
    await page.chat.sendMessage('Go');
    expect(texts(client.thread('t2'))).toEqual(['Go', 'Reply 1']);
  });

  test("`regenerate` can be a button's handler, as the AI SDK's can", async () => {
    const page = mount(driver, { client: newClient().client, id: 't1' });
    await page.chat.sendMessage('Go');
    await page.chat.regenerate(new MouseEvent('click'));
    await page.shows('Go', 'Reply 2');
    expect(page.chat.error).toBeUndefined();
  });

  test.each([
    ['client', () => newClient().client],
    ['id', () => crypto.randomUUID()],
  ])('making a new `%s` in each render is refused, with the cure', async (name, make) => {
    for (const level of ['error', 'warn']) vi.spyOn(console, level).mockImplementation(() => {});
    onTestFinished(() => vi.restoreAllMocks());
    const options = { client: newClient().client, id: 't1' };
    Object.defineProperty(options, name, { get: make });
    expect(() => mount(driver, options)).toThrow(`'${name}' is a new one each time`);
  });

  test('an id that changes many times is not taken for that', async () => {
    const page = mount(driver, { client: newClient().client, id: 0 });
    for (let id = 1; id <= 30; id++) await page.update({ id });
    expect(page.chat.id).toBe('30');
  });

  test('a client that was disposed before mounting says so, instead of loading for ever', async () => {
    const { client } = newClient();
    client.thread('t1');
    client.dispose();
    const page = mount(driver, { client, id: 't1' });
    await expect.poll(() => page.chat.error?.message).toBe('This client has been disposed.');
    expect(page.chat.loading).toBe(false);
  });

  test('a new client shows its own copy of the thread', async () => {
    const { page } = await midReply();
    await page.update({ client: newClient({}, { account: 'other' }).client });
    expect(page.lines()).toEqual([]);
  });

  test('with no id, it keeps one new thread from render to render', async () => {
    const page = mount(driver, { client: newClient().client });
    const { id } = page.chat;
    await page.chat.sendMessage('Go');
    await page.update({ body: {} });
    await page.shows('Go', 'Reply 1');
    expect(page.chat.id).toBe(id);
  });

  test('clearError hides an error, and the next one shows', async () => {
    const { client, server } = newClient();
    const onError = vi.fn();
    server.answers.start = () => new Response('No', { status: 400 });
    const page = mount(driver, { client, id: 't1', onError });
    for (const count of [1, 2]) {
      await page.chat.sendMessage('Go');
      await expect.poll(page.status).toBe('error');
      expect(page.chat.error.status).toBe(400);
      expect(onError).toHaveBeenCalledTimes(count);
      page.chat.clearError();
      await expect.poll(page.status).toBe('ready');
      expect(page.chat.error).toBeUndefined();
    }
  });
}
