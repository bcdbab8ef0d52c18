// The report: regenerating deletes a reply before its replacement exists. Against a double.

import { expect, expectKept, PROMPT, REPLY, test, until, VERSIONS } from './nextcloud-fixture.ts';

const BETTER = 'Lisbon, on the Tagus.';

/** The chat UI as the report describes it. Gives what it shows after `step`. */
async function reportedClient([url, sessionId, step]) {
  const headers = { 'OCS-APIRequest': 'true', authorization: 'Bearer secret' };
  const get = (name, query = '') =>
    fetch(`${url}/ocs/v2.php/apps/assistant/chat/${name}?sessionId=${sessionId}${query}`, {
      headers,
    });
  const shown = await (await get('messages')).json();
  if (step === 'regenerate') {
    const { taskId } = await (await get('regenerate', `&messageId=${shown.at(-1).id}`)).json();
    const check = () => get('check_generation', `&taskId=${taskId}`);
    let response = await check();
    while (response.status === 417) response = await check();
    if (response.ok) shown.splice(-1, 1, await response.json());
  }
  return shown.map(({ content }) => content);
}

function conversation(cloud, id = cloud.createThread()) {
  cloud.assistant.insert(Number(id), 'human', PROMPT);
  cloud.assistant.insert(Number(id), 'assistant', REPLY, { ocp_task_id: 1 });
  return id;
}

for (const version of VERSIONS) {
  test.describe(`the reported client on Assistant ${version}`, () => {
    test.use({ version });

    test('shows a ghost when a regeneration fails, and loses it on reload', async ({
      app,
      cloud,
    }) => {
      const id = conversation(cloud);
      cloud.faults.set('fail-task');
      const shownAfter = (step) => app.page.evaluate(reportedClient, [cloud.url, id, step]);
      expect(await shownAfter('regenerate')).toEqual([PROMPT, REPLY]);

      await app.page.reload();

      expect(await shownAfter('reload')).toEqual([PROMPT]);
    });
  });

  test.describe(`a chat of 110 rows on Assistant ${version}`, () => {
    test.use({ version });

    test('is paged to its start, and outlives a failed regeneration', async ({
      app,
      cloud,
      open,
    }) => {
      const id = cloud.createThread();
      const all = Array.from({ length: 110 }, (_, index) => `Row ${index}`);
      for (const [index, text] of all.entries()) {
        cloud.assistant.insert(Number(id), index % 2 ? 'assistant' : 'human', text);
      }
      const chat = await open(id);
      await chat.keeps(all.slice(10));
      await chat.call('loadOlder');
      await chat.keeps(all);
      await chat.reaches({ hasOlder: false });
      app.allow('vanished', 'Row 109');
      app.allow('vanished', BETTER);
      cloud.model.script(BETTER, BETTER);
      cloud.faults.set('fail-task', 1);

      await chat.call('regenerate');
      await chat.reaches({ error: { code: 'generation' } });
      await chat.call('refetch');
      await expectKept(cloud, chat, all);

      await chat.call('regenerate');
      await expectKept(cloud, chat, all.with(-1, BETTER));
    });
  });

  test.describe(`replykeep on Assistant ${version}`, () => {
    test.use({ version });

    test.beforeEach(async ({ app, cloud, chat }) => {
      conversation(cloud, chat.id);
      await chat.call('refetch');
      await chat.keeps([PROMPT, REPLY]);
      cloud.model.script(BETTER);
      app.allow('vanished', REPLY);
    });

    async function beginRegenerating(cloud, chat) {
      cloud.model.hold(1);
      await chat.call('regenerate');
      await until(() => cloud.requests).toContain('GET check_generation');
      // 3.5 gives no text until the task has ended.
      await chat.shows([PROMPT, version === '3.5' ? REPLY : 'Lisbon,']);
      expect(cloud.texts(chat)).toEqual([PROMPT, REPLY]);
    }

    test('a failed regeneration leaves the conversation exactly as it was', async ({
      app,
      cloud,
      chat,
    }) => {
      const before = cloud.rows(chat.id);
      app.allow('vanished', BETTER);
      cloud.faults.set('fail-task');
      await beginRegenerating(cloud, chat);

      cloud.model.release();
      // 3.5 does not pass the provider's reason on.
      const message =
        version === '3.5' ? 'The server could not finish the reply.' : 'The provider failed.';
      await chat.reaches({ error: { code: 'generation', message } });
      await chat.keeps([PROMPT, REPLY]);
      await app.reload();

      await chat.keeps([PROMPT, REPLY]);
      expect(cloud.rows(chat.id)).toEqual(before);
    });

    for (const [name, status] of [
      ['', 'CANCELLED'],
      // This needs a preview, which 3.5 never gives. The next test is of a race without one.
      ...(version === '3.5' ? [] : [[', even if the task wins the race', 'SUCCESSFUL']]),
    ]) {
      test(`a stopped regeneration leaves it as it was${name}`, async ({ app, cloud, chat }) => {
        const before = cloud.rows(chat.id);
        app.allow('vanished', BETTER);
        if (name) cloud.faults.set('cancel-too-late');
        await beginRegenerating(cloud, chat);

        await chat.call('stop');

        await until(cloud.statuses).toEqual([status]);
        await until(() => cloud.rows(chat.id)).toEqual(before);
        await app.reload();
        await chat.keeps([PROMPT, REPLY]);
      });
    }

    test('a stop before any text that loses the race keeps both replies', async ({
      app,
      cloud,
      chat,
    }) => {
      cloud.faults.set('cancel-too-late');
      cloud.model.hold();
      await chat.call('regenerate');
      await until(() => cloud.requests).toContain('GET check_generation');

      await chat.call('stop');

      await until(cloud.statuses).toEqual(['SUCCESSFUL']);
      await chat.call('refetch');
      await expectKept(cloud, chat, [PROMPT, REPLY, BETTER]);
      await app.reload();
      await expectKept(cloud, chat, [PROMPT, REPLY, BETTER]);
    });

    test('the old row is deleted only once the new one is read back', async ({ cloud, chat }) => {
      await beginRegenerating(cloud, chat);
      const allowReads = cloud.force('/messages', { status: 401 });
      cloud.model.release();
      await chat.shows([PROMPT, { text: BETTER, save: { state: 'unsaved' } }]);
      expect(cloud.texts(chat)).toEqual([PROMPT, REPLY, BETTER]);

      allowReads();
      await chat.call('refetch');

      await expectKept(cloud, chat, [PROMPT, BETTER]);
    });

    test('the order survives a reload while the task runs', async ({ app, cloud, chat }) => {
      await beginRegenerating(cloud, chat);

      await app.reload(async () => {
        cloud.model.release();
        await until(() => cloud.texts(chat)).toEqual([PROMPT, REPLY, BETTER]);
      });

      await expectKept(cloud, chat, [PROMPT, BETTER]);
      expect(cloud.model.calls).toBe(1);
    });

    test('the order survives a reload just before the deletion', async ({ app, cloud, chat }) => {
      const allowDeleting = cloud.force('delete_message', { status: 503 });
      await chat.call('regenerate');
      await chat.keeps([PROMPT, BETTER]);
      expect(cloud.texts(chat)).toEqual([PROMPT, REPLY, BETTER]);

      await app.reload(allowDeleting);

      await expectKept(cloud, chat, [PROMPT, BETTER]);
    });

    test('one new reply replaces the old despite lose-reply', async ({ cloud, chat }) => {
      cloud.faults.set('lose-reply', 1);

      await chat.call('regenerate');

      await expectKept(cloud, chat, [PROMPT, BETTER]);
      expect(cloud.model.calls).toBe(1);
    });

    // With no answer to the start, nothing shows that the new reply is this regeneration's.
    test('one new reply follows the old after lose-generate-response', async ({ cloud, chat }) => {
      cloud.faults.set('lose-generate-response', 1);

      await chat.call('regenerate');

      await expectKept(cloud, chat, [PROMPT, REPLY, BETTER]);
      expect(cloud.model.calls).toBe(1);
    });

    test('a new reply that only a read finds follows the old', async ({ app, cloud, chat }) => {
      await app.page.route('**/generate?*', async (route) => {
        await route.fetch();
        await until(cloud.statuses).toEqual(['SUCCESSFUL']);
        await route.abort();
      });

      await chat.call('regenerate');

      await expectKept(cloud, chat, [PROMPT, REPLY, BETTER]);
    });

    test('a refused regeneration deletes nothing', async ({ cloud, chat }) => {
      cloud.force('generate', { status: 400, body: '{"error":"pre_condition_not_met"}' });

      await chat.call('regenerate');

      await chat.reaches({ error: { code: 'permanent' } });
      await expectKept(cloud, chat, [PROMPT, REPLY]);
    });

    test('only the last reply can be regenerated', async ({ cloud, chat }) => {
      await chat.send('Where is it?');
      await chat.keeps([PROMPT, REPLY, 'Where is it?', BETTER]);

      await chat.call('regenerate', { messageId: cloud.rows(chat.id)[1].id });

      await chat.reaches({ error: { code: 'unsupported' } });
      expect(cloud.model.calls).toBe(1);
    });
  });
}
