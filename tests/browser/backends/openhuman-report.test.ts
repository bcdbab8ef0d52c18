// OpenHuman's report, step by step, against a double of its core.

import {
  beginReply,
  expect,
  expectKept,
  finishUnheard,
  LONG_REPLY,
  PARAGRAPHS,
  PROMPT,
  REPLY,
  test,
  until,
  VERSIONS,
} from './openhuman-fixture.ts';
import { startReportedClient } from './openhuman-reported-client.ts';

test.describe('a client that behaves as reported', () => {
  async function openReported({ page }, core) {
    await page.evaluate(startReportedClient, { url: core.url, token: core.token });
    const client = {
      id: core.createThread(),
      select: (id) => page.evaluate((id) => window.reported.select(id), id),
      send: (text) => page.evaluate((text) => window.reported.send(text), text),
      reaches: (state) =>
        until(() => page.evaluate(() => window.reported.state)).toMatchObject(state),
    };
    await client.select(client.id);
    return client;
  }

  async function begin(core, client) {
    core.model.script(REPLY);
    core.model.hold(2);
    await client.send(PROMPT);
    await client.reaches({ preview: 'Start with ' });
  }

  test('keeps the reply when nothing fails', async ({ app, core }) => {
    const client = await openReported(app, core);
    await begin(core, client);

    core.model.release();

    await client.reaches({ rows: [PROMPT, REPLY], log: ['done'] });
  });

  test('loses the reply when one append fails', async ({ app, core }) => {
    const client = await openReported(app, core);
    await begin(core, client);

    core.faults.set('reply-append-fails', 1);
    core.model.release();

    await client.reaches({ preview: '', rows: [PROMPT], log: ['chat_done_append_failed', 'done'] });
    expect(core.texts(client)).toEqual([PROMPT]);
  });

  test('loses the reply when it reconnects on another thread', async ({ app, core }) => {
    const client = await openReported(app, core);
    await begin(core, client);
    await client.select(core.createThread());

    core.faults.set('socket-unreachable');
    core.dropSockets();
    await client.reaches({ connected: false });
    core.faults.clear();
    await client.reaches({ connected: true });
    core.model.release();
    await core.idle();
    await client.select(client.id);

    await client.reaches({ preview: '', rows: [PROMPT], log: [] });
    expect(core.texts(client)).toEqual([PROMPT]);
  });

  test('loses a segment whose append fails', async ({ app, core }) => {
    const client = await openReported(app, core);
    core.model.script(LONG_REPLY);
    core.faults.set('reply-append-fails', 1);

    await client.send(PROMPT);

    await until(() => core.count('message_append')).toBe(1 + PARAGRAPHS.length);
    await client.reaches({ log: ['done'] });
    expect(core.texts(client)).toHaveLength(PARAGRAPHS.length);
  });
});

for (const version of VERSIONS) {
  test.describe(`replykeep, ${version}`, () => {
    test.use({ coreOptions: { version } });

    test('Repro gone: with the append failing once, the reply is stored and shown', async ({
      core,
      chat,
    }) => {
      await beginReply(core, chat);

      core.faults.set('reply-append-fails', 1);
      core.model.release();

      await expectKept(core, chat, [PROMPT, REPLY]);
      expect(core.faults.isOn('reply-append-fails')).toBe(false);
      expect(core.model.calls).toBe(1);
    });

    test('Reconnect safe: the room of a thread that is not selected is joined again', async ({
      app,
      core,
      chat,
    }) => {
      await beginReply(core, chat);
      await app.leave(chat.id);
      const other = await app.open(core.createThread());

      core.faults.set('socket-unreachable');
      core.dropSockets();
      await other.reaches({ connection: 'reconnecting' });
      core.faults.clear();
      await until(() => core.listeners(chat.id)).toBe(1);
      core.model.release();

      await until(() => core.texts(chat)).toEqual([PROMPT, REPLY]);
      await expectKept(core, await app.open(chat.id), [PROMPT, REPLY]);
      await other.shows([]);
    });

    test('Reconnect safe: a turn that ends while the socket is down is not lost', async ({
      app,
      core,
      chat,
    }) => {
      await beginReply(core, chat);
      await app.leave(chat.id);

      await finishUnheard(core, await app.open(core.createThread()));

      await until(() => core.texts(chat)).toEqual([PROMPT, REPLY]);
      await expectKept(core, await app.open(chat.id), [PROMPT, REPLY]);
      expect(core.model.calls).toBe(1);
    });

    test('Regression safety: after a rejected append the preview stays, and retry lands the row', async ({
      core,
      chat,
    }) => {
      await beginReply(core, chat);
      const { id } = (await chat.snapshot()).messages[1];
      core.faults.set('core-write-fails');
      core.faults.set('reply-append-fails');
      core.model.release();
      await chat.shows([PROMPT, { id, text: REPLY, save: { state: 'unsaved', onDevice: true } }]);
      expect(core.texts(chat)).toEqual([PROMPT]);

      core.faults.clear();
      await chat.call('retry', id);

      await expectKept(core, chat, [PROMPT, REPLY]);
      await chat.shows([PROMPT, { id }]);
    });

    test('a reload in the middle of a turn loses nothing', async ({ app, core, chat }) => {
      await beginReply(core, chat);
      await chat.shows([PROMPT, { save: { onDevice: true } }]);

      await app.reload(async () => {
        core.model.release();
        await core.idle();
      });

      await expectKept(core, chat, [PROMPT, REPLY]);
      expect(core.model.calls).toBe(1);
    });
  });
}

test('Observable: a failed delivery is in the snapshot and in events, with its cause', async ({
  app,
  core,
  chat,
}) => {
  core.model.script(REPLY);
  core.faults.set('reply-append-fails');

  await chat.send(PROMPT);

  const reason = expect.stringContaining('the conversation store is busy');
  await chat.shows([PROMPT, { text: REPLY, save: { state: 'unsaved', reason } }]);
  await until(() => [...new Set(app.events.map(({ type }) => type))]).toEqual([
    'retrying',
    'unsaved',
  ]);
  expect(app.events.at(-1).error).toMatchObject({ code: 'transient', status: 200 });
});

test('Observable: a delivery that never comes leaves the reply marked as interrupted', async ({
  app,
  core,
  chat,
}) => {
  await beginReply(core, chat);

  core.restart();

  const partial = { outcome: 'interrupted', save: { state: 'confirmed' } };
  await chat.shows([PROMPT, { text: 'Start with', ...partial }]);
  await until(() => app.events).toContainEqual(expect.objectContaining({ type: 'interrupted' }));
});

test('a segment whose append fails is written again, and no other', async ({ core, chat }) => {
  core.model.script(LONG_REPLY);
  core.faults.set('reply-append-fails', 1);

  await chat.send(PROMPT);

  await chat.keeps([PROMPT, LONG_REPLY]);
  expect(core.texts(chat)).toEqual([PROMPT, ...PARAGRAPHS]);
  expect(core.count('message_append')).toBe(2 + PARAGRAPHS.length);
});
