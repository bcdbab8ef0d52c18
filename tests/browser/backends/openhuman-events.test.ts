// What the core says on its socket, against a double.

import {
  beginReply,
  connect,
  expect,
  expectKept,
  LONG_REPLY,
  openElsewhere,
  PARAGRAPHS,
  PROMPT,
  REPLY,
  replyOf,
  test,
  until,
  VERSIONS,
} from './openhuman-fixture.ts';

const NARRATION = 'Let me look at your calendar first.';
const tool = { name: 'calendar', input: { day: 'today' }, output: 'Free', narration: NARRATION };
const citations = [{ title: 'habits', snippet: 'Walks daily' }];

for (const version of VERSIONS) {
  test.describe(version, () => {
    test.use({ coreOptions: { version } });

    test('aliased events count once, and the row is named for its request', async ({
      core,
      chat,
    }) => {
      await beginReply(core, chat);
      const { id } = await replyOf(chat);
      core.model.release();

      await expectKept(core, chat, [PROMPT, REPLY]);
      const { id: rowId, extraMetadata } = core.store.list(chat.id)[1];
      expect([id, rowId]).toEqual(Array(2).fill(`agent:${extraMetadata.requestId}`));
    });

    test('events that beat the answer to the start are not lost', async ({ core, chat }) => {
      core.model.script(REPLY);
      core.faults.set('start-response-late');

      await chat.send(PROMPT);

      await expectKept(core, chat, [PROMPT, REPLY]);
      expect(core.count('turn_state_get')).toBe(0);
    });

    test('narration, reasoning and tool calls are kept, but are not the reply', async ({
      app,
      core,
      chat,
    }) => {
      app.allow('shrank', NARRATION + REPLY);
      core.model.script({ text: REPLY, reasoning: 'The morning is free.', tool });

      await chat.send(PROMPT);

      await expectKept(core, chat, [PROMPT, REPLY]);
      const call = { toolName: 'calendar', input: tool.input, output: 'Free' };
      expect((await replyOf(chat)).parts).toMatchObject([
        { type: 'data-narration', data: { text: NARRATION } },
        { type: 'dynamic-tool', state: 'output-available', ...call },
        { type: 'reasoning', text: 'The morning is free.' },
        { type: 'text', text: REPLY },
      ]);
    });

    test('citations are stored, once', async ({ app, core, chat }) => {
      core.model.script({ text: LONG_REPLY, citations });
      const sources = async () => (await replyOf(chat)).parts.filter(({ type }) => type !== 'text');

      await chat.send(PROMPT);
      await chat.keeps([PROMPT, LONG_REPLY]);
      const watched = await sources();
      await openElsewhere(app, core, chat);

      await chat.keeps([PROMPT, LONG_REPLY]);
      expect(watched).toMatchObject([{ type: 'source-document', title: 'habits' }]);
      expect(await sources()).toEqual(watched);
      expect(core.store.list(chat.id)[1].extraMetadata.citations).toMatchObject([
        { key: 'habits' },
      ]);
    });

    test('a turn that the core starts appears once, and answers no prompt of ours', async ({
      core,
      chat,
    }) => {
      core.model.script(REPLY, 'The research is done.');
      await chat.send(PROMPT);
      await chat.keeps([PROMPT, REPLY]);

      core.startSystemTurn(chat.id);

      await expectKept(core, chat, [PROMPT, REPLY, 'The research is done.']);
    });

    test('a queued prompt is stored after the reply that it waited for', async ({ core, chat }) => {
      await beginReply(core, chat);
      core.model.script('Read a book.');

      await chat.send('And tonight?');
      core.model.release();

      await expectKept(core, chat, [PROMPT, REPLY, 'And tonight?', 'Read a book.']);
    });
  });
}

test("a subagent's text is never the reply", async ({ app, core, chat }) => {
  const subagent = { name: 'spawn_subagent', input: {}, output: 'Raw findings' };
  core.model.script({ text: REPLY, tool: subagent });

  await chat.send(PROMPT);

  await expectKept(core, chat, [PROMPT, REPLY]);
  const data = { agent: 'researcher', state: 'completed' };
  expect((await replyOf(chat)).parts).toMatchObject([{}, { type: 'data-subagent', data }, {}]);
  const shown = app.history.flatMap(({ snapshot }) => snapshot.messages.map(({ text }) => text));
  expect(shown.join()).not.toContain('Raw');
});

for (const fault of ['delta-dropped', 'delta-late']) {
  test(`the whole text mends a ${fault}`, async ({ core, chat }) => {
    core.model.script(REPLY);
    core.faults.set(fault, 1);

    await chat.send(PROMPT);

    await expectKept(core, chat, [PROMPT, REPLY]);
    expect(core.faults.isOn(fault)).toBe(false);
  });
}

for (const [dropped, rows] of [
  [0, PARAGRAPHS],
  [1, PARAGRAPHS],
  [2, [LONG_REPLY]],
]) {
  test(`with ${dropped} of 3 segments dropped, the reply is stored whole and shown once`, async ({
    app,
    core,
    chat,
  }) => {
    core.model.script(LONG_REPLY);
    core.faults.set('segment-dropped', dropped);

    await chat.send(PROMPT);

    await chat.keeps([PROMPT, LONG_REPLY]);
    expect(core.texts(chat)).toEqual([PROMPT, ...rows]);
    await openElsewhere(app, core, chat);
    await chat.keeps([PROMPT, LONG_REPLY]);
  });
}

test('segments that no joiner can rebuild do not double the reply', async ({ core, chat }) => {
  const reply = '朝はメールを確認します。そのあと川沿いを散歩します。午後は議事録をまとめます。';
  core.model.script(reply);

  await chat.send(PROMPT);

  await chat.keeps([PROMPT, reply]);
  expect(core.texts(chat).slice(1)).toHaveLength(3);
});

test.describe('a long silence', () => {
  test.use({ settings: { silenceMs: 1500 }, coreOptions: { heartbeatMs: 20 } });

  test('is no cause for a probe while heartbeats come', async ({ app, core, chat }) => {
    await beginReply(core, chat);
    const probes = core.count('queue_status');

    await app.page.evaluate(
      async ({ url, token, id }) => {
        const socket = (await import('socket.io-client')).io(url, { auth: { token } });
        socket.emit('thread:subscribe', { thread_id: id });
        let beats = 0;
        await new Promise((done) =>
          socket.on('inference_heartbeat', () => ++beats > 100 && done()),
        );
        socket.disconnect();
      },
      { url: core.url, token: core.token, id: chat.id },
    );

    expect(core.count('queue_status')).toBe(probes);
    await chat.reaches({ status: 'streaming' });
  });
});

test('a failed turn keeps its text and says why', async ({ app, core, chat }) => {
  core.model.script({ text: 'Start with', error: 'The provider is overloaded.' });
  const failed = { text: 'Start with', outcome: 'failed', save: { state: 'confirmed' } };

  await chat.send(PROMPT);

  await chat.reaches({ error: { code: 'generation', message: 'The provider is overloaded.' } });
  await chat.shows([PROMPT, failed]);
  await openElsewhere(app, core, chat);
  await chat.shows([PROMPT, failed]);
});

test('stop cancels the turn by name, and keeps the partial', async ({ core, chat }) => {
  await beginReply(core, chat);

  await chat.call('stop');

  await core.idle();
  await chat.shows([PROMPT, { outcome: 'stopped', save: { state: 'confirmed' } }]);
  const { params } = core.calls.find(({ method }) => method.endsWith('web_cancel'));
  expect(core.rows(chat.id)[1]).toMatchObject({ id: `agent:${params.request_id}` });
});

test("`body` becomes the turn's parameters", async ({ app, core }) => {
  await connect(app, core, { body: { model_override: 'small' } });
  const chat = await app.open(core.createThread());

  await chat.send(PROMPT, { body: { locale: 'pt' } });

  const start = () => core.calls.find(({ method }) => method.endsWith('web_chat'))?.params;
  await until(start).toMatchObject({ message: PROMPT, model_override: 'small', locale: 'pt' });
});
