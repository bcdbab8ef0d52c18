// @vitest-environment happy-dom
// The real assistant-ui, in StrictMode. The server is a double.

import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
} from '../../../js/index.ts';
import { assistantUi } from './support/bindings/assistant-ui.ts';
import { HISTORY, mount, newClient, nextReply } from './support/bindings/stage.ts';
import { chatError, row, saved, texts } from './support/client.ts';

function show(options, html) {
  const page = mount(assistantUi, options, html);
  const all = (selector) => [...page.element.querySelectorAll(selector)];
  const thread = () => page.chat.thread;
  return Object.assign(page, {
    thread,
    all,
    state: () => thread().getState(),
    reads: (selector, ...expected) =>
      expect.poll(() => all(selector).map((it) => it.textContent)).toEqual(expected),
    /** Presses the last of these buttons, or the one at `index`, once it is enabled. */
    async press(name, index = -1) {
      const button = () => all(`button[name=${name}]`).at(index);
      await expect.poll(() => button()?.disabled).toBe(false);
      button().click();
    },
    type(text, composer = thread().composer) {
      composer.setText(text);
      composer.send();
    },
  });
}

async function stage(options = {}, backendOptions = {}, clientOptions = {}) {
  const { client, server } = newClient(backendOptions, clientOptions);
  const page = show({ client, id: 't1', ...options });
  const chat = client.thread('t1');
  await expect.poll(() => chat.getSnapshot().loading).toBe(false);
  return { client, server, page, chat, bodies: () => server.got('start').map(({ body }) => body) };
}

async function midReply(...options) {
  const staged = await stage(...options);
  const reply = nextReply(staged.server);
  staged.page.type('Go');
  reply.say('One');
  await expect.poll(() => staged.page.lines().at(-1)).toBe('One');
  return { ...staged, reply };
}

async function answered(...options) {
  const staged = await stage(...options);
  staged.page.type('Go');
  await staged.page.shows('Go', 'Reply 1');
  await staged.page.reads('small', 'confirmed', 'confirmed');
  return staged;
}

function edit(page, index, text) {
  const { composer } = page.thread().getMessageByIndex(index);
  composer.beginEdit();
  page.type(text, composer);
}

describe('a turn', () => {
  test('is sent once, streams in and is saved', async () => {
    const { page, reply, bodies } = await midReply({ body: { model: 'a' } });
    expect(page.state().isRunning).toBe(true);
    await page.reads('small', 'confirmed', 'pending');
    reply.end();
    await page.reads('small', 'confirmed', 'confirmed');
    expect(page.state().isRunning).toBe(false);
    expect(page.state().messages[1].status.type).toBe('complete');
    expect(bodies()).toMatchObject([{ model: 'a', messages: [{ parts: [{ text: 'Go' }] }] }]);
    expect(bodies()[0]).not.toHaveProperty('tools');
    await page.reads('b', '1/1', '1/1');
  });

  test('renders only its own message for a delta', async () => {
    const { page, reply } = await midReply({ messages: HISTORY });
    await page.reads('small', 'confirmed', 'confirmed', 'confirmed', 'pending');
    page.probe.renders.length = 0;
    reply.say(' two');
    await page.shows('Hi', 'Hello', 'Go', 'One two');
    expect(new Set(page.probe.renders)).toEqual(new Set(['reply']));
  });

  test('is throttled, but not its end', async () => {
    const { client, server, page } = await stage({ throttle: 3_600_000 });
    const witness = show({ client, id: 't1' });
    const reply = nextReply(server);
    page.type('Go');
    reply.say('One');
    await witness.shows('Go', 'One');
    reply.say(' two');
    await witness.shows('Go', 'One two');
    expect(page.lines()).not.toContain('One two');
    reply.end();
    await page.shows('Go', 'One two');
  });

  test('keeps its text when it is stopped', async () => {
    const { page } = await midReply();
    page.thread().cancelRun();
    await expect.poll(() => page.state().messages[1].status.reason).toBe('cancelled');
    await page.shows('Go', 'One');
  });

  test('keeps its prompt in the thread, and only there, when stopped before any reply', async () => {
    const { page, server } = await stage();
    server.once('start', () => new Promise(() => {}));
    page.type('Go');
    await page.shows('Go', '');
    page.thread().cancelRun();
    await page.shows('Go');
    expect(page.thread().composer.getState().text).toBe('');
  });

  test('shows why it was refused, and can be reloaded', async () => {
    const { page, server } = await stage();
    server.once('start', () => new Response('No credit', { status: 400 }));
    page.type('Go');
    await page.reads('mark', expect.stringContaining('No credit'));
    await page.press('reload');
    await page.shows('Go', 'Reply 1');
    await page.reads('mark');
    await page.reads('b', '1/1', '1/1');
  });

  test('is refused if it is no prompt', async () => {
    const { page, bodies } = await stage();
    const complaint = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => complaint.mockRestore());
    page.thread().append({ content: [{ type: 'text', text: 'Note' }], startRun: false });
    await expect.poll(() => complaint.mock.calls.flat()).toContainEqual(chatError('unsupported'));
    expect(bodies()).toEqual([]);
  });
});

describe('the save state', () => {
  test('shows a reply that the store refuses, until `retry` saves it', async () => {
    const { page, server } = await stage({}, { savedBy: 'client' });
    const { save } = server.answers;
    server.answers.save = (request) =>
      request.body.role === 'user' ? save(request) : new Response('No', { status: 400 });
    page.type('Go');
    await page.reads('small', 'confirmed', 'unsaved');
    await page.reads('[data-notice] button', 'Retry', 'Dismiss', 'Discard');
    server.answers.save = save;
    await page.press('retry');
    await page.reads('small', 'confirmed', 'confirmed');
    expect(server.rows()).toHaveLength(2);
  });

  test('`accept` stops flagging a reply that the store refuses', async () => {
    const { page, server } = await stage({}, { savedBy: 'client' });
    const { save } = server.answers;
    server.answers.save = (request) =>
      request.body.role === 'user' ? save(request) : new Response('No', { status: 400 });
    page.type('Go');
    await page.reads('small', 'confirmed', 'unsaved');
    await page.press('accept');
    await page.reads('small', 'confirmed', 'accepted');
  });

  test.each([
    ['`discard`', (page) => page.press('discard')],
    ["assistant-ui's deletion", (page) => page.thread().deleteMessage('r1')],
  ])('%s removes a message from the store', async (_, remove) => {
    const { page, server } = await answered({}, { savedBy: 'client' });
    await remove(page);
    await page.shows('Go');
    await expect.poll(() => server.rows()).toHaveLength(1);
  });
});

describe('branches', () => {
  test('each reload adds one, and the picker walks them in order', async () => {
    const { page, chat } = await answered();
    for (const count of [2, 3]) {
      await page.press('reload');
      await page.shows('Go', `Reply ${count}`);
      await page.reads('b', '1/1', `${count}/${count}`);
    }
    for (const [button, number] of [
      ['previous', 2],
      ['previous', 1],
      ['next', 2],
    ]) {
      await page.press(button);
      await page.shows('Go', `Reply ${number}`);
      await page.reads('b', '1/1', `${number}/3`);
    }
    expect(texts(chat)).toEqual(['Go', 'Reply 2']);
  });

  test('an edit adds one, and the old one comes back with all that followed it', async () => {
    const { page, bodies } = await answered();
    page.type('More');
    await page.shows('Go', 'Reply 1', 'More', 'Reply 2');
    edit(page, 0, 'Went');
    await page.shows('Went', 'Reply 3');
    await page.reads('b', '2/2', '1/1');
    expect(bodies()[2].messages).toHaveLength(1);
    await page.press('previous', 0);
    await page.shows('Go', 'Reply 1', 'More', 'Reply 2');
    await page.reads('b', '1/2', '1/1', '1/1', '1/1');
  });

  test("they survive a reload, in order, though the server's rows show first", async () => {
    const { client, page, chat } = await answered();
    await page.press('reload');
    await page.shows('Go', 'Reply 2');
    await saved(chat);
    const messages = chat
      .getSnapshot()
      .messages.map(({ id, role, parts }) => ({ id, role, parts }));
    await expect.poll(client.isSafeToLeave).toBe(true);
    page.unmount();
    client.dispose();

    const next = show({ client: newClient().client, id: 't1', messages });
    await next.reads('b', '1/1', '2/2');
    await next.press('previous');
    await next.shows('Go', 'Reply 1');
  });

  test('a reload that fails leaves the old reply, and says why', async () => {
    const { page, server } = await answered();
    server.once('start', () => new Response('No credit', { status: 400 }));
    await page.press('reload');
    await page.reads('mark', expect.stringContaining('No credit'));
    await page.shows('Go', 'Reply 1');
    await page.reads('b', '1/1', '1/1');
  });
});

describe('tools', () => {
  const sendAutomaticallyWhen = ({ messages }) =>
    messages.at(-1).parts.at(-1).type !== 'text' &&
    lastAssistantMessageIsCompleteWithToolCalls({ messages });
  const toolWith = (execute, parameters = { type: 'object' }) => ({
    toolName: 'locate',
    parameters,
    execute,
  });
  const sentCall = (bodies) => expect.poll(() => bodies()[1]?.messages[1].parts.at(-1));
  function call(reply) {
    reply.call('locate');
    reply.end();
  }

  test('a registered tool is offered with the instructions, and runs once for two runtimes', async () => {
    const tool = toolWith(vi.fn(() => 'Paris'));
    const { client, reply, bodies } = await midReply({ tool, sendAutomaticallyWhen });
    await show({ client, id: 't1', tool }).shows('Go', 'One');
    call(reply);
    await sentCall(bodies).toMatchObject({ state: 'output-available', output: 'Paris' });
    expect(tool.execute).toHaveBeenCalledExactlyOnceWith({ n: 1 }, expect.anything());
    const offer = { system: 'Be brief.', tools: { locate: { parameters: { type: 'object' } } } };
    expect(bodies()).toMatchObject([offer, offer]);
  });

  test('after unmounting, the reply streams on and its tool runs', async () => {
    const tool = toolWith(() => 'Paris');
    const { page, chat, reply, bodies } = await midReply({ tool, sendAutomaticallyWhen });
    page.unmount();
    call(reply);
    await sentCall(bodies).toMatchObject({ output: 'Paris' });
    await saved(chat);
  });

  const refusing = {
    '~standard': { version: 1, validate: () => ({ issues: [{ message: 'n is odd' }] }) },
    toJSON: () => ({ type: 'object' }),
  };

  test.each([
    ['throws', toolWith(() => Promise.reject(new Error('No signal'))), 'No signal'],
    ['gets input that its schema refuses', toolWith(() => 'Paris', refusing), 'n is odd'],
    ['asks for a human', toolWith((_, { human }) => human('Sure?')), 'not supported'],
  ])('a tool that %s fails its call', async (_, tool, words) => {
    const { reply, bodies } = await midReply({ tool, sendAutomaticallyWhen });
    call(reply);
    await sentCall(bodies).toMatchObject({ errorText: expect.stringContaining(words) });
  });

  test('stopping aborts a running tool', async () => {
    const tool = toolWith(vi.fn(() => new Promise(() => {})));
    const { page, reply } = await midReply({ tool });
    call(reply);
    await expect.poll(() => tool.execute).toHaveBeenCalled();
    page.thread().cancelRun();
    expect(tool.execute.mock.calls[0][1].abortSignal.aborted).toBe(true);
  });

  test.each(['runtime', 'client'])("any other call goes to the %s's onToolCall", async (owner) => {
    const given = { [owner]: { onToolCall: vi.fn() } };
    const { reply } = await midReply(given.runtime, {}, given.client);
    call(reply);
    await expect.poll(() => given[owner].onToolCall).toHaveBeenCalledOnce();
  });

  test("a tool's UI gives the result", async () => {
    const { page, reply, bodies } = await midReply({ sendAutomaticallyWhen });
    call(reply);
    await expect.poll(() => page.all('samp')[0]?.title).toBe('locate requires-action');
    await page.press('answer');
    await sentCall(bodies).toMatchObject({ output: 'Paris' });
    await expect.poll(() => page.all('samp')[0].title).toBe('locate complete');
  });

  test.each([
    ['approve', true],
    ['deny', false],
  ])("a tool's UI can %s its call", async (button, approved) => {
    const when = (turn) =>
      bodies().length === 1 && lastAssistantMessageIsCompleteWithApprovalResponses(turn);
    const { page, reply, bodies } = await midReply({ sendAutomaticallyWhen: when });
    reply.call('locate');
    reply.write({ type: 'tool-approval-request', toolCallId: 'call', approvalId: 'ask' });
    reply.end();
    await expect.poll(() => page.state().messages[1].status.reason).toBe('interrupt');
    await page.press(button);
    await sentCall(bodies).toMatchObject({ approval: { id: 'ask', approved } });
  });
});

describe('content', () => {
  const image = { type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,AAAA' };

  test('every kind of part is shown, under any role', async () => {
    const parts = [
      { type: 'step-start' },
      { type: 'reasoning', text: 'Hm' },
      { type: 'text', text: 'So' },
      image,
      { type: 'source-url', sourceId: 's', url: 'https://example.com' },
      { type: 'source-document', sourceId: 'd', mediaType: 'text/plain', title: 'Notes' },
      { type: 'data-note', data: 1 },
      {
        type: 'dynamic-tool',
        toolName: 'find',
        toolCallId: 'c',
        state: 'output-error',
        errorText: 'No',
      },
      { type: 'custom', kind: 'own.thing' },
    ];
    const messages = ['system', 'user', 'assistant'].map((role) => ({
      id: role,
      role,
      parts,
      metadata: { model: 'a' },
    }));
    const [system, user, reply] = (await stage({ messages })).page.state().messages;
    expect(system.content).toMatchObject([{ text: 'So' }]);
    expect(user.content).toContainEqual({ type: 'text', text: 'So' });
    expect(user.attachments).toMatchObject([{ type: 'image', content: [{ image: image.url }] }]);
    expect(reply.metadata.custom).toEqual({ model: 'a' });
    expect(reply.content).toMatchObject([
      { type: 'reasoning', text: 'Hm' },
      { type: 'text', text: 'So' },
      { type: 'file', data: image.url, mimeType: 'image/png' },
      { type: 'source', sourceType: 'url', url: 'https://example.com' },
      { type: 'source', sourceType: 'document', title: 'Notes' },
      { type: 'data', name: 'note', data: 1 },
      { type: 'tool-call', toolName: 'find', isError: true, result: { error: 'No' } },
      { type: 'data', name: 'own.thing', data: null },
    ]);
  });

  test('half a reply does not look whole', async () => {
    const metadata = { replykeep: { outcome: 'interrupted' } };
    const { page } = await stage({ messages: [HISTORY[0], { ...HISTORY[1], metadata }] });
    await page.reads('mark', 'The reply was interrupted.');
  });

  test('attachments are sent as files, and an edit keeps them', async () => {
    const { page, bodies } = await stage();
    const attach = (content) => ({
      id: content.type,
      type: content.type,
      name: 'a',
      status: { type: 'complete' },
      content: [content],
    });
    const attachments = [
      attach({ type: 'image', image: image.url }),
      attach({ type: 'file', data: 'SGk=', mimeType: 'text/plain', filename: 'a.txt' }),
    ];
    page.thread().append({ content: [{ type: 'text', text: 'Look' }], attachments });
    await page.shows('Look', 'Reply 1');
    edit(page, 0, 'See');
    await page.shows('See', 'Reply 2');
    const file = {
      type: 'file',
      mediaType: 'text/plain',
      url: 'data:text/plain;base64,SGk=',
      filename: 'a.txt',
    };
    expect(bodies().map(({ messages }) => messages[0].parts)).toEqual(
      ['Look', 'See'].map((text) => [{ ...image, filename: 'a' }, file, { type: 'text', text }]),
    );
  });
});

describe('threads', () => {
  test("it hydrates the server's HTML though the client knows more, and then catches up", async () => {
    const complaints = [vi.spyOn(console, 'error'), vi.spyOn(console, 'warn')];
    onTestFinished(() => vi.restoreAllMocks());
    const options = { client: newClient().client, id: 't1', messages: HISTORY };
    const html = assistantUi.renderOnServer(options, { renders: [] });
    await options.client.thread('t1', { messages: HISTORY }).sendMessage('More');
    const page = show(options, html);
    await page.shows('Hi', 'Hello', 'More', 'Reply 1');
    expect(page.served.map((line) => line.isConnected)).toEqual([true, true]);
    for (const complaint of complaints) expect(complaint).not.toHaveBeenCalled();
  });

  test('a new id switches thread with no draft or branch of the old, whose reply goes on', async () => {
    const { page, chat, reply } = await midReply();
    page.thread().composer.setText('Draft');
    page.update({ id: 't2', messages: [row('x', 'user', 'Elsewhere')] });
    await page.shows('Elsewhere');
    await page.reads('b', '1/1');
    expect([page.thread().composer.getState().text, page.state().isRunning]).toEqual(['', false]);
    reply.end();
    await saved(chat);
  });

  test('the list opens, renames and deletes threads', async () => {
    const onThreadIdChange = (id) => page.update({ id });
    const { page } = await answered({ onThreadIdChange });
    const { threads } = page.chat;
    await threads.switchToNewThread();
    await page.shows();
    await page.reads('nav button', 'Go');
    await page.press('open');
    await page.shows('Go', 'Reply 1');
    await threads.mainItem.rename('Trip');
    await page.reads('nav button', 'Trip');
    await threads.mainItem.delete();
    await page.reads('nav button');
    page.type('Anew');
    await page.shows('Anew', 'Reply 2');
  });

  test('earlier pages load', async () => {
    const { client, server } = newClient({ savedBy: 'server' }, { settings: { pageSize: 1 } });
    server.rows().push(...HISTORY);
    const page = show({ client, id: 't1' });
    await page.shows('Hello');
    await page.thread().loadEarlier();
    await page.shows('Hi', 'Hello');
    await page.reads('b', '1/1', '1/1');
  });
});
