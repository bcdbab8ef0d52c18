// Each refusal gives the right kind of error, and no text is lost. Against a double of AutoBot.

import { startAutoBot } from '../../../www/doubles/autobot/index.ts';
import { expect, PROMPT, REPLY, seed, stored, test, unsaved, until } from './autobot-fixture.ts';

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

const REFUSALS = [
  ['auth', 'Token expired', json(401, { detail: 'Token expired' })],
  ['auth', 'Not your chat', json(403, { detail: { message: 'Not your chat' } })],
  ['permanent', 'Not Found', json(404, { detail: 'Not Found' })],
  ['transient', 'Internal Server Error', { status: 500, body: 'Internal Server Error' }],
  ['transient', 'No history', json(503, { success: false, error: { message: 'No history' } })],
  ['unknown', 'Bad Gateway', html(502, 'Bad Gateway')],
  [
    'auth',
    'Denied',
    { status: 403, body: '<Error><Message>Denied</Message></Error>', contentType: 'text/xml' },
  ],
  ['invalid-response', 'Sign in', html(200, 'Sign in')],
];

for (const [code, gist, answer] of REFUSALS) {
  const error = { code, status: answer.status, message: expect.stringContaining(gist) };
  const name = `${answer.status} ${gist} is '${code}'`;

  test(`on a send, ${name}, and the prompt waits for a retry`, async ({ app, bot, chat }) => {
    bot.force('/message', { ...answer, times: 1 });
    bot.model.script(REPLY);
    await chat.send(PROMPT);
    await chat.reaches({ status: 'error', error });
    await chat.shows([unsaved(PROMPT)]);

    await app.reload();
    await chat.shows([unsaved(PROMPT)]);
    await chat.call('retry', (await chat.snapshot()).messages[0].id);

    await chat.shows([stored(PROMPT), REPLY]);
    expect(bot.texts(chat)).toEqual([PROMPT]);
  });

  test(`on a repair, ${name}, and the reply is kept`, async ({ app, bot, open }) => {
    const chat = await open(bot.createThread(), { repair: true, settings: { maxAttempts: 2 } });
    bot.force('/save', answer);
    bot.model.script(REPLY);
    await chat.send(PROMPT);

    await chat.shows([stored(PROMPT), unsaved(REPLY)]);
    await until(() => app.events.find(({ type }) => type === 'unsaved')).toMatchObject({ error });
  });
}

test('a failed read leaves the thread on screen', async ({ app, bot, chat }) => {
  bot.model.script(REPLY);
  await chat.send(PROMPT);
  await chat.shows([stored(PROMPT), unsaved(REPLY)]);

  await app.reload(() => bot.force('GET', json(401, { detail: 'Token expired' })));

  await chat.reaches({ error: { code: 'auth' } });
  await chat.shows([PROMPT, unsaved(REPLY)]);
});

for (const mode of ['before-fix', 'after-fix']) {
  test.describe(mode, () => {
    test.use({ mode, repair: true });

    test('a chat deleted elsewhere is not brought back, and the reply is kept', async ({
      app,
      bot,
      chat,
    }) => {
      bot.force('/save', { status: 401, times: 1 });
      bot.faults.set('lose-reply');
      bot.model.script(REPLY);
      await chat.send(PROMPT);
      await chat.shows([stored(PROMPT), unsaved(REPLY)]);
      // Before the fix, a deleted chat reads as an empty one.
      app.allow('vanished', PROMPT);

      bot.deleteThread(chat.id);
      await chat.call('retry', (await chat.snapshot()).messages[1].id);

      await until(() => app.events.map(({ error }) => error?.code)).toContain('gone');
      await until(async () => (await chat.snapshot()).messages.at(-1)).toMatchObject(
        unsaved(REPLY),
      );
      expect(bot.store.sessions.has(chat.id)).toBe(false);
    });
  });
}

test('headers reach the server, which can delete the chat', async ({ app, open }) => {
  const bot = await startAutoBot({ mode: 'after-fix', token: 'secret' });
  const headers = { authorization: 'Bearer secret' };
  const chat = await open(bot.createThread(), { baseUrl: bot.url, headers });
  await chat.send('Hi');
  await chat.keeps(['Hi', 'Reply 1 to: Hi']);

  await app.leave(chat.id);
  await app.page.evaluate((id) => window.client.deleteThread(id), chat.id);

  await until(() => bot.store.sessions.size).toBe(0);
  await bot.close();
});

test('a turn that ends with nothing is an error', async ({ bot, chat }) => {
  bot.model.script({ text: 'The disk', error: 'The model went away.' });
  await chat.send(PROMPT);
  await chat.reaches({ error: { message: 'The model went away.' } });

  await chat.send('And now?');

  const error = { code: 'generation', message: 'AutoBot ended the turn without a reply.' };
  await chat.reaches({ status: 'error', error });
  await chat.shows([stored(PROMPT), unsaved('The disk'), stored('And now?')]);
});

test('a 500 on deleting means that the chat has gone, only if it reads as empty', async ({
  app,
  bot,
}) => {
  const remove = (threadId) =>
    app.page.evaluate(
      async ([baseUrl, threadId]) => {
        const { autoBotBackend } = await import('replykeep/autobot');
        const deletion = autoBotBackend({ baseUrl }).deleteThread({ threadId });
        return deletion.then(
          () => 'deleted',
          ({ code }) => code,
        );
      },
      [bot.url, threadId],
    );

  expect(await remove('deleted-elsewhere')).toBe('deleted');
  bot.force('DELETE', { status: 500 });
  expect(await remove(seed(bot, [PROMPT]))).toBe('transient');
});

test('the double answers an empty prompt and bad paging with a bare 500', async ({ bot }) => {
  const id = bot.createThread();
  const answers = await Promise.all([
    fetch(`${bot.url}/api/chats/${id}/message`, { method: 'POST', body: '{"message":""}' }),
    fetch(`${bot.url}/api/chat/sessions/${id}?per_page=101`),
  ]);

  expect(answers.map(({ status }) => status)).toEqual([500, 500]);
});

test('what AutoBot cannot do is refused, and says so', async ({ bot, chat, open }) => {
  const files = [{ type: 'file', url: 'data:,', mediaType: 'text/plain' }];
  await chat.send('Hi');
  await chat.shows([stored('Hi'), unsaved('Reply 1 to: Hi')]);

  await chat.call('regenerate');
  await chat.reaches({ error: { code: 'unsupported' } });
  await chat.call('sendMessage', { text: PROMPT, files });
  await chat.shows(['Hi', 'Reply 1 to: Hi', unsaved(PROMPT, /Only a user's text/)]);

  expect(bot.turns).toHaveLength(1);
  await expect(open(chat.id, { repair: 'yes' })).rejects.toThrow("'repair' must be true or false");
});
