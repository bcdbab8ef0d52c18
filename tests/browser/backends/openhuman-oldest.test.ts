// v0.53.20, in which a turn belongs to the socket that started it. Against a double.

import {
  beginReply,
  cutSocket,
  expect,
  expectKept,
  finishUnheard,
  LONG_REPLY,
  PARAGRAPHS,
  PROMPT,
  REPLY,
  test,
  until,
} from './openhuman-fixture.ts';

const STOPPED = { text: 'Start with', outcome: 'stopped', save: { state: 'confirmed' } };

const errorsOf = (app) => app.events.filter(({ type }) => type === 'error');

async function invoke(core, method, params) {
  const response = await fetch(`${core.url}/rpc`, {
    method: 'POST',
    headers: { authorization: `Bearer ${core.token}` },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: `openhuman.${method}`, params }),
  });
  return (await response.json()).result;
}

const stateOf = async (core, chat) =>
  (await invoke(core, 'threads_turn_state_get', { thread_id: chat.id })).data.turnState?.lifecycle;

test.use({ coreOptions: { version: 'v0.53.20' } });

test('a reply is stored although an append fails, in segments too', async ({ core, chat }) => {
  core.model.script(LONG_REPLY);
  core.faults.set('reply-append-fails', 1);

  await chat.send(PROMPT);

  await chat.keeps([PROMPT, LONG_REPLY]);
  expect(core.texts(chat)).toEqual([PROMPT, ...PARAGRAPHS]);
});

test('a start whose answer is lost is never sent again', async ({ core, chat }) => {
  core.faults.set('start-response-lost');
  await beginReply(core, chat);

  core.model.release();

  await expectKept(core, chat, [PROMPT, REPLY]);
  expect(core.count('web_chat')).toBe(1);
});

test('stop ends the turn', async ({ app, core, chat }) => {
  await beginReply(core, chat);

  await chat.call('stop');

  await until(() => stateOf(core, chat)).toBe('interrupted');
  await chat.shows([PROMPT, STOPPED]);
  expect(errorsOf(app)).toEqual([]);
});

test('stop ends the turn after a reconnect', async ({ core, chat }) => {
  await beginReply(core, chat);
  await cutSocket(core, chat);
  core.faults.clear();
  await chat.reaches({ connection: 'online', status: 'streaming' });

  await chat.call('stop');

  await until(() => stateOf(core, chat)).toBe('interrupted');
  await chat.shows([PROMPT, STOPPED]);
});

test('stop after a reload says that the turn runs on', async ({ app, core, chat }) => {
  await beginReply(core, chat);
  await chat.shows([PROMPT, { save: { onDevice: true } }]);
  await app.reload();
  await chat.reaches({ connection: 'online', status: 'streaming' });

  await chat.call('stop');

  const error = { code: 'permanent', message: expect.stringContaining('runs on') };
  await until(() => errorsOf(app)).toMatchObject([{ error }]);
  await chat.shows([PROMPT, STOPPED]);
});

test('a turn that ends unheard is marked at once, and keeps its text', async ({ core, chat }) => {
  await beginReply(core, chat);

  await finishUnheard(core, chat);

  const partial = { text: 'Start with', outcome: 'interrupted', save: { state: 'confirmed' } };
  await chat.shows([PROMPT, partial]);
});

test('a deleted thread is gone', async ({ core, chat }) => {
  core.deleteThread(chat.id);

  await chat.send(PROMPT);

  await chat.reaches({ error: { code: 'gone' } });
});

test('a parameter of later cores is refused by name', async ({ chat }) => {
  await chat.send(PROMPT, { body: { locale: 'pt' } });

  const message = expect.stringContaining("unknown param 'locale' for channel.web_chat");
  await chat.reaches({ error: { code: 'permanent', message } });
});

test.describe('a core that names its running turn, but cannot cancel by name', () => {
  test.use({ coreOptions: { version: 'before-fix' } });

  test("is not asked to stop another device's newer turn", async ({ app, core, chat }) => {
    const error = { message: "unknown param 'request_id' for channel.web_cancel" };
    core.force('web_cancel', { status: 200, body: JSON.stringify({ error }), times: 1 });
    await beginReply(core, chat);
    await cutSocket(core, chat);
    core.model.script('Read a good book.');
    const start = { client_id: 'other', thread_id: chat.id, message: 'And tonight?' };
    await invoke(core, 'channel_web_chat', start);
    const answerTo = (method) =>
      app.page.waitForResponse((response) => response.request().postData()?.includes(method));
    const hasLooked = answerTo('web_cancel').then(() => answerTo('queue_status'));

    await Promise.all([hasLooked, chat.call('stop')]);
    core.faults.clear();
    core.model.release();

    // A turn starts only once the stop before it is done with.
    core.model.script('Sleep well.');
    await chat.send('Thanks');
    await expect.poll(() => core.texts(chat)).toContain('Sleep well.');
    expect([core.count('web_cancel'), errorsOf(app)]).toEqual([0, []]);
  });
});
