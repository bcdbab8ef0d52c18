// Each refusal gives the right kind of error, and no text is lost. Against a double of Nextcloud.

import {
  beginReply,
  expect,
  expectKept,
  PROMPT,
  REPLY,
  stored,
  test,
  unsaved,
} from './nextcloud-fixture.ts';

const json = (status, body) => ({
  status,
  body: JSON.stringify(body),
  contentType: 'application/json',
});
const html = (status, title) => ({
  status,
  body: `<html><title>${title}</title>`,
  contentType: 'text/html',
});
const xml = (status, message) => ({
  status,
  body: `<?xml version="1.0"?><ocs><meta><message>${message}</message></meta></ocs>`,
  contentType: 'application/xml',
});

const REFUSALS = [
  ['auth', 'Not logged in', xml(401, 'Not logged in')],
  ['auth', 'Not allowed', json(403, { ocs: { meta: { message: 'Not allowed' } } })],
  ['auth', 'CSRF', json(412, { message: 'CSRF check failed' })],
  ['permanent', 'Invalid query', xml(404, 'Invalid query')],
  ['transient', 'Failed', json(500, { error: 'Failed' })],
  ['transient', 'Maintenance', html(503, 'Maintenance')],
  ['unknown', 'Gateway Timeout', html(504, 'Gateway Timeout')],
  ['invalid-response', 'Login', html(200, 'Login')],
];

async function retryFirst(chat) {
  await chat.call('retry', (await chat.snapshot()).messages[0].id);
}

for (const [code, gist, answer] of REFUSALS) {
  const error = { code, status: answer.status, message: expect.stringContaining(gist) };
  const name = `${answer.status} ${gist} is '${code}'`;

  test(`on storing a prompt, ${name}, and a retry sends it`, async ({ cloud, open }) => {
    const chat = await open(cloud.createThread(), { settings: { maxAttempts: 2 } });
    const undo = cloud.force('new_message', answer);
    cloud.model.script(REPLY);
    await chat.send(PROMPT);
    await chat.reaches({ status: 'error', error, messages: [unsaved(PROMPT)] });
    expect(cloud.model.calls).toBe(0);

    undo();
    await retryFirst(chat);

    await expectKept(cloud, chat, [PROMPT, REPLY]);
  });

  test(`on starting a task, ${name}, and a retry adds no prompt`, async ({ app, cloud, chat }) => {
    cloud.force('generate', { ...answer, times: 1 });
    cloud.model.script(REPLY);
    await chat.send(PROMPT);
    await chat.reaches({ status: 'error', error, messages: [{ text: PROMPT }] });

    await app.reload();
    await retryFirst(chat);

    await expectKept(cloud, chat, [PROMPT, REPLY]);
  });
}

test('polling outlasts a passing failure', async ({ cloud, chat }) => {
  await beginReply(cloud, chat);
  cloud.force('check_generation', { ...json(400, { error: 'task_query_failed' }), times: 1 });
  cloud.force('check_generation', { ...html(502, 'Bad Gateway'), times: 1 });

  await chat.reaches({ connection: 'reconnecting' });
  await chat.reaches({ connection: 'online', status: 'streaming' });
  cloud.model.release();

  await expectKept(cloud, chat, [PROMPT, REPLY]);
});

test('a login that expires during a turn keeps the preview, until the rest can be read', async ({
  app,
  cloud,
  chat,
}) => {
  await beginReply(cloud, chat);
  const logIn = cloud.force('/ocs/', xml(401, 'Not logged in'));
  await chat.reaches({ error: { code: 'auth' } });
  await chat.shows([PROMPT, { ...unsaved('It is'), outcome: 'interrupted' }]);
  cloud.model.release();

  await app.reload(logIn);

  await expectKept(cloud, chat, [PROMPT, REPLY]);
});

test('a thread deleted elsewhere during a turn is gone, with the text kept', async ({
  app,
  cloud,
  chat,
}) => {
  app.allow('vanished', PROMPT);
  await beginReply(cloud, chat);

  cloud.deleteThread(chat.id);
  await chat.reaches({ error: { code: 'gone', status: 404 } });
  await app.reload();

  await chat.shows([unsaved('It is')]);
});

test('a prompt for a thread deleted elsewhere is kept', async ({ cloud, chat }) => {
  cloud.deleteThread(chat.id);

  await chat.send(PROMPT);

  await chat.shows([unsaved(PROMPT, /Session not found/)]);
  await chat.reaches({ error: { code: 'gone' } });
});

test('a retry of an older prompt does not answer the newest one again', async ({ cloud, chat }) => {
  cloud.force('generate', { status: 500, times: 1 });
  await chat.send(PROMPT);
  await chat.reaches({ status: 'error' });
  await chat.send('Hi');
  await chat.shows([PROMPT, 'Hi', stored('Reply 1 to: Hi')]);

  await retryFirst(chat);

  await chat.reaches({ error: { message: expect.stringContaining('newest prompt') } });
  expect(cloud.model.calls).toBe(1);
});

test('a prompt that Nextcloud cannot take is kept, with the reason', async ({ chat }) => {
  const files = [{ type: 'file', url: 'data:,', mediaType: 'text/plain' }];
  const tooLong = 'a'.repeat(64_001);

  await chat.call('sendMessage', { text: PROMPT, files });
  await chat.send(tooLong);

  await chat.shows([unsaved(PROMPT, /Only a user's text/), unsaved(tooLong, /too long/)]);
});

test('an id that is not a number never reaches PHP, which would read its first digits', async ({
  app,
  cloud,
  open,
}) => {
  const id = cloud.createThread();
  const { id: rowId } = cloud.assistant.insert(Number(id), 'human', PROMPT);
  await (await open(`${id}-draft`)).reaches({ error: { code: 'invalid-argument' } });

  await app.page.evaluate(
    async ([baseUrl, threadId, messageId]) => {
      const { nextcloudBackend } = await import('replykeep/nextcloud');
      const headers = { authorization: 'Bearer secret' };
      await nextcloudBackend({ baseUrl, headers }).deleteMessage({ threadId, messageId });
    },
    [cloud.url, id, `${rowId}f0c-uuid`],
  );

  expect(cloud.texts({ id })).toEqual([PROMPT]);
});
