// Artifacts are parts of a reply, and never a reply. Against a double.

import {
  expect,
  finishUnheard,
  openElsewhere,
  PROMPT,
  partsOf,
  REPLY,
  test,
  until,
} from './openhuman-fixture.ts';

const TITLE = 'Day plan';
const READY = [{ id: expect.any(String), data: { title: TITLE, state: 'ready' } }];

const making = (input) => ({ name: 'generate_document', input, output: 'Done' });
const artifacts = (chat) => until(() => partsOf(chat, 'data-artifact'));

async function beginWithArtifact(core, chat) {
  core.model.script({ text: REPLY, tool: making({ title: TITLE }) });
  core.model.hold(2);
  await chat.send(PROMPT);
  await chat.shows([PROMPT, 'Start with ']);
}

for (const version of ['before-fix', 'later']) {
  test.describe(version, () => {
    test.use({ coreOptions: { version } });

    test('an artifact is a part of its reply, here and elsewhere', async ({ app, core, chat }) => {
      await beginWithArtifact(core, chat);
      await artifacts(chat).toMatchObject(READY);

      core.model.release();

      await chat.keeps([PROMPT, REPLY]);
      await artifacts(chat).toMatchObject(READY);
      await openElsewhere(app, core, chat);
      await chat.keeps([PROMPT, REPLY]);
      await artifacts(chat).toMatchObject(READY);
    });

    test('an artifact that fails says why', async ({ core, chat }) => {
      core.model.script({ text: REPLY, tool: making({ title: TITLE, error: 'Disk full' }) });

      await chat.send(PROMPT);

      await chat.keeps([PROMPT, REPLY]);
      await artifacts(chat).toMatchObject([{ data: { state: 'failed', error: 'Disk full' } }]);
    });
  });
}

test.describe("an artifact's row", () => {
  test.use({ coreOptions: { version: 'later' } });

  test("is not the reply when chat_done is missed and the core's write fails", async ({
    app,
    core,
    chat,
  }) => {
    core.faults.set('core-write-fails');
    await beginWithArtifact(core, chat);

    await finishUnheard(core, chat);

    await chat.keeps([PROMPT, REPLY]);
    expect(core.texts(chat)).toEqual([PROMPT, TITLE, REPLY]);
    await openElsewhere(app, core, chat);
    await chat.keeps([PROMPT, REPLY]);
    await artifacts(chat).toMatchObject(READY);
  });

  test.describe('with a short silence', () => {
    test.use({ settings: { silenceMs: 200 } });

    test('is not the reply when chat_done is dropped and that write fails', async ({
      core,
      chat,
    }) => {
      core.model.script({ text: REPLY, tool: making({ title: TITLE }) });
      core.faults.set('done-dropped');
      core.faults.set('core-write-fails');

      await chat.send(PROMPT);

      await chat.keeps([PROMPT, REPLY]);
      expect(core.texts(chat)).toEqual([PROMPT, TITLE, REPLY]);
    });
  });

  test('does not hide a turn that lost its answer and all its events', async ({ core, chat }) => {
    core.model.script({ text: REPLY, tool: making({ title: TITLE }) });
    core.faults.set('core-write-fails');
    core.faults.set('start-response-late');
    core.faults.set('start-response-lost');
    core.faults.set('socket-unreachable');
    core.faults.set('socket-cut');

    await chat.send(PROMPT);

    await chat.keeps([PROMPT, REPLY]);
    await artifacts(chat).toMatchObject(READY);
  });

  test('makes up for events that were missed', async ({ core, chat }) => {
    core.faults.set('artifact-dropped');
    await beginWithArtifact(core, chat);

    core.model.release();

    await chat.keeps([PROMPT, REPLY]);
    await artifacts(chat).toMatchObject(READY);
  });

  for (const [name, isNamed] of [
    ['that comes after its reply joins it', true],
    ['that names no turn joins the reply before it', false],
  ]) {
    test(name, async ({ core, chat }) => {
      core.model.script(REPLY);
      await chat.send(PROMPT);
      await chat.keeps([PROMPT, REPLY]);
      const { requestId } = core.store.list(chat.id)[1].extraMetadata;

      core.makeArtifact(chat.id, TITLE, isNamed ? requestId : undefined);

      await artifacts(chat).toMatchObject(READY);
      await chat.keeps([PROMPT, REPLY]);
    });
  }
});
