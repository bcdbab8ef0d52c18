// Refusals and bad input, against a double: each has the right code, and the text is kept.

import {
  beginReply,
  connect,
  expect,
  expectKept,
  PROMPT,
  REPLY,
  test,
  until,
} from './openhuman-fixture.ts';

const html = (title) => ({ contentType: 'text/html', body: `<title>${title}</title><p>…` });
const xml = (text) => ({ contentType: 'text/xml', body: `<e><message>${text}</message></e>` });
const json = (value) => ({ contentType: 'application/json', body: JSON.stringify(value) });

const REFUSALS = [
  ['401', 'auth', 'Bad token', { status: 401, ...json({ ok: false, message: 'Bad token' }) }],
  ['403', 'auth', 'Forbidden', { status: 403, body: 'Forbidden' }],
  ['404', 'permanent', 'No such page', { status: 404, ...html('No such page') }],
  ['500', 'transient', 'Panicked', { status: 500, body: 'Panicked' }],
  ['502 in HTML', 'unknown', 'Bad Gateway', { status: 502, ...html('Bad Gateway') }],
  ['503 in XML', 'transient', 'Maintenance', { status: 503, ...xml('Maintenance') }],
  ['a login page under 200', 'invalid-response', 'Sign in', { status: 200, ...html('Sign in') }],
  ['other JSON under 200', 'invalid-response', 'JSON-RPC', { status: 200, ...json({ ok: true }) }],
  [
    'an error under 200',
    'transient',
    'Disk full',
    { status: 200, ...json({ jsonrpc: '2.0', error: { code: -32000, message: 'Disk full' } }) },
  ],
];

const unsaved = (text) => ({ text, save: { state: 'unsaved', onDevice: true } });
const unsavedError = (app) => app.events.find(({ type }) => type === 'unsaved')?.error;
const retryLast = async (chat) => chat.call('retry', (await chat.snapshot()).messages.at(-1).id);

/** A 403 erases the confirmed prompt, and a 404 reads as a thread with no rows. */
function afterFailedRead(error) {
  if (error.status === 403) return { error, messages: [unsaved(REPLY)] };
  if (error.status === 404) return { error: undefined, messages: [PROMPT, REPLY].map(unsaved) };
  return { error, messages: [{ text: PROMPT }, unsaved(REPLY)] };
}

test.use({ settings: { maxAttempts: 2 } });

for (const [name, code, gist, answer] of REFUSALS) {
  const error = { code, status: answer.status, message: expect.stringContaining(gist) };

  test(`${name} is '${code}' for a start, an append and a read`, async ({ app, core, chat }) => {
    core.model.script(REPLY);
    core.model.hold(2);
    core.force('channel_web_chat', { ...answer, times: 1 });
    await chat.send(PROMPT);
    await chat.reaches({ status: 'error', error, messages: [unsaved(PROMPT)] });

    await retryLast(chat);
    await chat.shows([PROMPT, 'Start with ']);
    const mendAppend = core.force('message_append', answer);
    core.model.release();
    await chat.shows([PROMPT, unsaved(REPLY)]);
    await until(() => unsavedError(app)).toMatchObject(error);

    const mendRead = core.force('messages_list', answer);
    if (answer.status === 403) app.allow('vanished', PROMPT);
    await app.reload();
    await chat.reaches(afterFailedRead(error));

    mendAppend();
    mendRead();
    await retryLast(chat);
    await expectKept(core, chat, [PROMPT, REPLY]);
  });
}

test('a thread deleted elsewhere during a turn is gone, and the reply stays', async ({
  app,
  core,
  chat,
}) => {
  app.allow('vanished', PROMPT);
  await beginReply(core, chat);

  core.deleteThread(chat.id);
  core.model.release();

  await until(() => unsavedError(app)).toMatchObject({ code: 'gone' });
  await app.reload();
  expect((await chat.snapshot()).messages.at(-1)).toMatchObject(unsaved(REPLY));
  expect(core.store.has(chat.id)).toBe(false);
});

test('a prompt to a deleted thread is gone, and starts no turn', async ({ core, chat }) => {
  core.deleteThread(chat.id);

  await chat.send(PROMPT);

  await chat.reaches({ status: 'error', messages: [unsaved(PROMPT)] });
  expect(core.model.calls).toBe(0);
  expect((await chat.snapshot()).error).toMatchObject({ code: 'gone' });
});

test('a bad token is reported, and a good one brings the socket back', async ({ app, core }) => {
  await connect(app, core, { token: 'next-token' });
  const chat = await app.open(core.createThread());
  core.model.script(REPLY);
  await chat.send(PROMPT);
  await chat.reaches({ connection: 'reconnecting', messages: [unsaved(PROMPT)] });
  await until(() => unsavedError(app)).toMatchObject({ code: 'auth', status: 401 });

  core.setToken('next-token');
  await retryLast(chat);

  await expectKept(core, chat, [PROMPT, REPLY]);
});

test('a bad token ends the wait for the turn', async ({ app, core }) => {
  await connect(app, core, { token: 'wrong' });
  const chat = await app.open(core.createThread());

  await chat.send(PROMPT);

  await chat.reaches({ status: 'error', error: { code: 'auth' }, messages: [unsaved(PROMPT)] });
});

test('a token may end in a newline', async ({ app, core }) => {
  await connect(app, core, { token: `${core.token}\n` });

  const chat = await app.open(core.createThread());

  await chat.reaches({ connection: 'online' });
});

test('a file, which the core would not show its model, is refused', async ({ core, chat }) => {
  const file = { type: 'file', mediaType: 'text/plain', url: 'data:,notes' };

  await chat.call('sendMessage', { text: PROMPT, files: [file] });

  const message = expect.stringContaining("only a user's text");
  await chat.reaches({ error: { message }, messages: [unsaved(PROMPT)] });
  expect([core.texts(chat), core.model.calls]).toEqual([[], 0]);
});

for (const [body, gist] of [
  [{ queue_mode: 'steer' }, 'one at a time'],
  [{ modle: 'small' }, 'modle'],
]) {
  test(`a turn with ${Object.keys(body)} is refused by name`, async ({ chat }) => {
    await chat.send(PROMPT, { body });

    const error = { code: 'permanent', message: expect.stringContaining(gist) };
    await chat.reaches({ error, messages: [unsaved(PROMPT)] });
  });
}

for (const [version, gist] of [
  ['v0.53.20', 'blocked by a security policy'],
  ['after-fix', 'blocked by a security policy'],
  ['later', 'guardrail refused this message. It tries to override instructions.'],
]) {
  test.describe(version, () => {
    test.use({ coreOptions: { version } });

    test('a prompt that the guardrail blocks is refused for good, in words', async ({
      core,
      chat,
    }) => {
      core.faults.set('prompt-blocked');

      await chat.send(PROMPT);

      await chat.reaches({ status: 'error', messages: [unsaved(PROMPT)] });
      const { error } = await chat.snapshot();
      expect(error).toMatchObject({ code: 'permanent', message: expect.stringContaining(gist) });
      expect(error.message).not.toContain('{');
      expect([core.count('web_chat'), core.model.calls]).toEqual([1, 0]);
    });
  });
}

test('a missing or misspelt option is named', async ({ app, core }) => {
  await expect(connect(app, core, { token: undefined })).rejects.toThrow("'token' must be");
  await expect(connect(app, core, { url: core.url })).rejects.toThrow("no option 'url'");
});

test('deleteThread removes the thread from the core', async ({ app, core, chat }) => {
  await app.page.evaluate((id) => window.client.deleteThread(id), chat.id);

  await until(() => core.store.has(chat.id)).toBe(false);
});
