// A turn that waits for the user, against a double.

import {
  connect,
  cutSocket,
  expect,
  expectKept,
  openElsewhere,
  PROMPT,
  partsOf,
  REPLY,
  test,
  until,
} from './openhuman-fixture.ts';

const SHELL = { name: 'shell', input: { command: 'ls' }, output: 'notes.txt' };
const PLAN = { name: 'request_plan_review', input: { steps: ['Sort'] }, output: 'Approved' };
const ASKED = { kind: 'tool', toolName: 'shell', input: SHELL.input };

const waitingIn = (chat) =>
  chat.page.evaluate(async (id) => {
    const { waitingApprovals } = await import('replykeep/openhuman');
    return window.client.thread(id).getSnapshot().messages.flatMap(waitingApprovals);
  }, chat.id);

const answer = (chat, ...args) =>
  chat.page.evaluate((args) => window.backend.answerApproval(...args), args);

async function shown(chat) {
  await until(() => waitingIn(chat)).toHaveLength(1);
  return (await waitingIn(chat))[0];
}

async function ask(core, chat, tool = SHELL) {
  core.model.script({ text: REPLY, tool });
  await chat.send(PROMPT);
  return shown(chat);
}

/** Asks as a background subagent does, which outlives its turn. */
function askInBackground(core, chat) {
  const ids = { client_id: 'gone', thread_id: chat.id };
  return core.gate.ask({ kind: 'approval', ...ids, tool_name: 'shell', summary: 'Tidy', args: {} });
}

for (const version of ['before-fix', 'later']) {
  test.describe(version, () => {
    test.use({ coreOptions: { version } });

    for (const [name, tool, given, decision, call] of [
      ['an approved call runs', SHELL, { approved: true }, 'approved', { output: SHELL.output }],
      ['a denied call does not', SHELL, { approved: false }, 'denied', { state: 'output-error' }],
      ['an approved plan goes on', PLAN, { approved: true }, 'approved', { output: PLAN.output }],
      ['a plan is rejected', PLAN, { approved: false }, 'denied', { state: 'output-error' }],
      [
        'a plan is sent back with a reason',
        PLAN,
        { approved: false, reason: 'Shorter' },
        'denied',
        { errorText: 'Shorter' },
      ],
    ]) {
      test(name, async ({ core, chat }) => {
        core.model.hold(2);
        const approval = await ask(core, chat, tool);
        expect(approval).toMatchObject({ toolName: tool.name, input: tool.input });
        expect(approval.message).toContain('Tidy the desk');

        expect(await answer(chat, approval, given)).toBe(true);

        await chat.shows([PROMPT, 'Start with ']);
        await until(() => partsOf(chat, 'data-approval-decision')).toMatchObject([
          { id: approval.id, data: { decision } },
        ]);
        expect(await waitingIn(chat)).toEqual([]);
        core.model.release();
        await expectKept(core, chat, [PROMPT, REPLY]);
        expect(await partsOf(chat, 'dynamic-tool')).toMatchObject([call]);
        expect(core.model.calls).toBe(1);
      });
    }

    test('a request is there once after a reload, and can be answered', async ({
      app,
      core,
      chat,
    }) => {
      await ask(core, chat);
      await chat.shows([PROMPT, { save: { onDevice: true } }]);

      await app.reload();
      await until(() => core.listeners(chat.id)).toBe(1);
      await answer(chat, await shown(chat), { approved: true });

      await expectKept(core, chat, [PROMPT, REPLY]);
      expect(await partsOf(chat, 'data-approval')).toMatchObject([{ data: ASKED }]);
    });

    for (const tool of [SHELL, PLAN]) {
      test(`a late answer to ${tool.name} says so, and ends the wait`, async ({ core, chat }) => {
        core.model.hold(2);
        const approval = await ask(core, chat, tool);
        core.gate.expire();
        await chat.shows([PROMPT, 'Start with ']);

        expect(await answer(chat, approval, { approved: true })).toBe(false);

        await until(() => waitingIn(chat)).toEqual([]);
        const decision = version === 'later' ? 'expired' : 'unknown';
        expect(await partsOf(chat, 'data-approval-decision')).toMatchObject([
          { data: { decision } },
        ]);
      });
    }

    test('stop ends the wait, and the next turn has none of it', async ({ core, chat }) => {
      await ask(core, chat);

      await chat.call('stop');

      await until(() => core.gate.waiting()).toEqual([]);
      expect(await waitingIn(chat)).toEqual([]);
      core.model.script('Fine.');
      await chat.send('Never mind');
      await chat.shows([PROMPT, { outcome: 'stopped' }, 'Never mind', 'Fine.']);
      expect((await chat.snapshot()).messages[3].parts).toMatchObject([{ type: 'text' }]);
    });
  });
}

test.describe('a core that tells of a request again', () => {
  test.use({ coreOptions: { version: 'later' } });

  for (const tool of [SHELL, PLAN]) {
    test(`shows ${tool.name} waiting on a device that never heard it`, async ({
      app,
      core,
      chat,
    }) => {
      await ask(core, chat, tool);

      await openElsewhere(app, core, chat);
      await answer(chat, await shown(chat), { approved: true });

      await expectKept(core, chat, [PROMPT, REPLY]);
    });
  }

  test('shows one that was made while the socket was down', async ({ core, chat }) => {
    core.faults.set('socket-unreachable');
    core.faults.set('socket-cut');
    core.model.script({ text: REPLY, tool: SHELL });
    await chat.send(PROMPT);
    await until(() => core.gate.waiting()).toHaveLength(1);

    core.faults.clear();

    expect(await shown(chat)).toMatchObject(ASKED);
  });

  test('ends the wait when another device answers', async ({ core, chat }) => {
    core.model.hold(2);
    const { id } = await ask(core, chat);

    core.gate.decide('approval', id, { decision: 'approve_always_for_tool' });

    await until(() => partsOf(chat, 'data-approval-decision')).toMatchObject([
      { id, data: { decision: 'approved' } },
    ]);
    expect(await waitingIn(chat)).toEqual([]);
  });

  test("keeps a request out of the core's own turn, which ends sooner", async ({ core, chat }) => {
    core.model.hold(1);
    const first = await ask(core, chat);
    await answer(chat, first, { approved: true });
    await chat.shows([PROMPT, 'Start ']);
    core.model.script('Research done.');
    core.startSystemTurn(chat.id);
    await chat.shows([PROMPT, 'Start ', 'Research ']);

    askInBackground(core, chat);

    const { id } = await shown(chat);
    expect((await chat.snapshot()).messages[1].parts.at(-1)).toMatchObject({ id });
  });

  test('shows one from between turns in the next, unless it has ended', async ({ core, chat }) => {
    askInBackground(core, chat);
    core.gate.expire();
    askInBackground(core, chat);
    core.model.hold(1);

    await chat.send(PROMPT);

    expect(await shown(chat)).toMatchObject({ id: core.gate.waiting()[0].request_id });
    expect(await partsOf(chat, 'data-approval')).toHaveLength(1);
  });

  test('a "yes" that the core takes as an answer waits for no reply', async ({ core, chat }) => {
    const verdict = askInBackground(core, chat);

    await chat.send('yes');

    expect(await verdict).toEqual({ decision: 'approve_once' });
    await expectKept(core, chat, ['yes']);
    expect((await chat.snapshot()).error).toBeUndefined();
  });
});

test('a request that an older core does not repeat can be listed and answered', async ({
  app,
  core,
  chat,
}) => {
  await ask(core, chat);
  await openElsewhere(app, core, chat);

  const listed = await app.page.evaluate(() => window.backend.listApprovals());
  expect(listed).toMatchObject([{ ...ASKED, message: 'Tidy the desk' }]);
  await answer(chat, listed[0], { approved: true });

  await expectKept(core, chat, [PROMPT, REPLY]);
});

test('an answer that fails leaves the request waiting', async ({ core, chat }) => {
  const approval = await ask(core, chat);
  core.force('approval_decide', { status: 500, body: 'Panicked', times: 1 });

  await expect(answer(chat, approval, { approved: true })).rejects.toThrow('Panicked');

  expect(await waitingIn(chat)).toEqual([approval]);
  await cutSocket(core, chat);
  expect(await answer(chat, approval, { approved: true })).toBe(true);
});

test('only true or false answers a request', async ({ core, chat }) => {
  const approval = await ask(core, chat);

  await expect(answer(chat, approval, { approved: 'no' })).rejects.toThrow('true or false');
  await expect(answer(chat, approval.id, { approved: true })).rejects.toThrow('an approval');

  expect(core.count('decide')).toBe(0);
});

test.describe('v0.53.20', () => {
  test.use({ coreOptions: { version: 'v0.53.20' } });

  test('lists no approvals, as it has none', async ({ app, core }) => {
    await connect(app, core);

    expect(await app.page.evaluate(() => window.backend.listApprovals())).toEqual([]);
  });
});
