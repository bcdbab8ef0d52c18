// Lost answers, lost events and early cores, against a double.

import {
  beginReply,
  connect,
  cutSocket,
  expect,
  expectKept,
  finishUnheard,
  PROMPT,
  REPLY,
  test,
  until,
  VERSIONS,
} from './openhuman-fixture.ts';

const UNKNOWN_METHOD = {
  status: 200,
  body: '{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"unknown method: x"}}',
};

for (const version of VERSIONS) {
  test.describe(version, () => {
    test.use({ coreOptions: { version } });

    test('a start whose answer is lost is never sent again', async ({ core, chat }) => {
      core.faults.set('start-response-lost');
      await beginReply(core, chat);

      core.model.release();

      await expectKept(core, chat, [PROMPT, REPLY]);
      expect(core.count('web_chat')).toBe(1);
    });

    test('a reply is recovered from the turn state, without its narration', async ({
      app,
      core,
      chat,
    }) => {
      const narration = 'Let me look at your calendar first. ';
      core.model.script({ text: REPLY, tool: { name: 'look', input: {}, output: '', narration } });
      core.faults.set('core-write-fails');
      core.model.hold(2);
      app.allow('shrank', narration + REPLY);
      await chat.send(PROMPT);
      await chat.shows([PROMPT, `${narration}Start with `]);

      await finishUnheard(core, chat);

      await expectKept(core, chat, [PROMPT, REPLY]);
      expect(core.model.calls).toBe(1);
    });

    test.describe('with a short silence', () => {
      test.use({ settings: { silenceMs: 200 } });

      test('a dropped chat_done is noticed', async ({ core, chat }) => {
        core.model.script(REPLY);
        core.faults.set('done-dropped');

        await chat.send(PROMPT);

        await expectKept(core, chat, [PROMPT, REPLY]);
      });
    });
  });
}

test('a turn that lost its answer and all its events is recovered', async ({ core, chat }) => {
  core.model.script('Hello.', REPLY);
  await chat.send('Hi');
  await chat.keeps(['Hi', 'Hello.']);
  core.faults.set('start-response-late');
  core.faults.set('start-response-lost');
  core.faults.set('socket-unreachable');
  core.faults.set('socket-cut');

  await chat.send(PROMPT);

  await expectKept(core, chat, ['Hi', 'Hello.', PROMPT, REPLY]);
});

test("a start that never arrived does not take the last turn's reply", async ({ core, chat }) => {
  core.model.script('Hello.', REPLY);
  await chat.send('Hi');
  await chat.keeps(['Hi', 'Hello.']);
  core.force('channel_web_chat', { status: 504, times: 1 });

  await chat.send(PROMPT);

  await chat.reaches({ status: 'error', error: { code: 'unknown', status: 504 } });
  await chat.shows(['Hi', 'Hello.', { text: PROMPT, save: { state: 'unsaved' } }]);
  expect(core.model.calls).toBe(1);
  await chat.call('retry', (await chat.snapshot()).messages[2].id);
  await expectKept(core, chat, ['Hi', 'Hello.', PROMPT, REPLY]);
});

test('a missed reply is recovered after a later turn has run', async ({ core, chat }) => {
  await beginReply(core, chat);
  await cutSocket(core, chat);
  core.model.release();
  await core.idle();
  core.model.script('The research is done.');
  core.startSystemTurn(chat.id);
  await core.idle();

  core.faults.clear();

  await until(() => core.texts(chat)).toEqual([PROMPT, 'The research is done.', REPLY]);
  await until(async () => (await chat.snapshot()).messages.map((it) => it.save.state)).toEqual(
    Array(3).fill('confirmed'),
  );
});

test("a reconnect during the core's own turn writes no partial over it", async ({ core, chat }) => {
  core.model.script(REPLY);
  core.model.hold(2);
  core.startSystemTurn(chat.id);
  await chat.shows(['Start with ']);

  core.dropSockets();
  await until(() => core.count('turn_state_get')).toBeGreaterThan(0);
  await chat.reaches({ connection: 'online' });
  core.model.release();

  await expectKept(core, chat, [REPLY]);
});

test('a snapshot that lags never replaces what was watched', async ({ app, core }) => {
  const threadId = core.createThread();
  const tool = { name: 'look', input: {}, output: '', narration: 'One moment. ' };
  core.model.script({ text: REPLY, tool });
  core.model.hold();
  core.startSystemTurn(threadId);
  await connect(app, core);
  const chat = await app.open(threadId);
  await until(() => core.listeners(threadId)).toBe(1);
  core.model.hold(4);
  await chat.shows(['Start with email, then ']);

  core.restart();

  await chat.shows([{ text: 'Start with email, then ', outcome: 'interrupted' }]);
});

test('a reload picks up a turn that is still running', async ({ app, core, chat }) => {
  await beginReply(core, chat);
  await chat.shows([PROMPT, { save: { onDevice: true } }]);

  await app.reload();
  await chat.reaches({ status: 'streaming', connection: 'online' });
  core.model.release();

  await expectKept(core, chat, [PROMPT, REPLY]);
  expect(core.model.calls).toBe(1);
});

test('a core that never acknowledges a join does not hold up the read', async ({
  app,
  core,
  chat,
}) => {
  await chat.reaches({ connection: 'online' });
  // With the page's timers stopped, no timeout can stand in for the acknowledgement.
  await app.page.clock.install();
  await app.page.clock.pauseAt(Date.now() + 15_000);
  const threadId = core.createThread();

  await app.open(threadId);

  expect(core.listeners(threadId)).toBe(1);
});

test('regenerate keeps the old row, as none can be deleted', async ({ app, core, chat }) => {
  app.allow('vanished', REPLY);
  core.model.script(REPLY, 'Sleep in.');
  await chat.send(PROMPT);
  await chat.keeps([PROMPT, REPLY]);

  await chat.call('regenerate');

  await chat.keeps([PROMPT, 'Sleep in.']);
  expect(core.texts(chat)).toEqual([PROMPT, REPLY, 'Sleep in.']);
});

test.describe('v0.53.20, which deduplicates nothing', () => {
  const settings = { requestTimeoutMs: 2000, longestTurnMs: 2000 };
  test.use({ coreOptions: { version: 'v0.53.20' }, settings });

  test('is read before a timed-out append is repeated', async ({ core, chat }) => {
    core.model.script(REPLY);
    core.faults.set('append-hangs');

    await chat.send(PROMPT);

    await expectKept(core, chat, [PROMPT, REPLY]);
    expect(core.count('message_append')).toBe(2);
  });

  test('gets no second row from an append that commits after its timeout', async ({
    core,
    chat,
  }) => {
    await beginReply(core, chat);
    await chat.shows([{ save: { state: 'confirmed' } }, {}]);

    core.faults.set('reply-append-late', 1);
    core.model.release();

    await expectKept(core, chat, [PROMPT, REPLY]);
    expect(core.count('message_append')).toBe(2);
  });
});

test.describe('a core with rooms but no queue status', () => {
  test.use({ settings: { requestTimeoutMs: 2000, longestTurnMs: 2000 } });

  test('keeps a running turn although it cannot say that it runs', async ({ core, chat }) => {
    core.force('queue_status', UNKNOWN_METHOD);
    await beginReply(core, chat);

    await cutSocket(core, chat);
    core.faults.clear();
    await until(() => core.listeners(chat.id)).toBe(1);
    await chat.reaches({ connection: 'online', status: 'streaming' });
    core.model.release();

    await expectKept(core, chat, [PROMPT, REPLY]);
  });
});
