// memoryBackend, as a test of a UI uses it.

import { expect, test } from './harness.ts';

const PROMPT = 'Plan my day';
const REPLY = 'Start with some email.';

async function open(app, options = { replies: [REPLY] }) {
  const define = async (options) => {
    window.backend = (await import('replykeep/testing')).memoryBackend(options);
  };
  await app.page.evaluate(define, options);
  const module = 'data:text/javascript,export const get = () => window.backend';
  await app.start(module, 'get', undefined, { settings: { maxAttempts: 2 } });
  const backend = (method, ...args) =>
    app.page.evaluate(([method, args]) => window.backend[method](...args), [method, args]);
  return { chat: await app.open('t1'), backend };
}

const retryLast = async (chat) => chat.call('retry', (await chat.snapshot()).messages.at(-1).id);

test('it starts with the given rows, follows its script, then repeats prompts', async ({ app }) => {
  const old = { id: 'old', role: 'assistant', parts: [{ type: 'text', text: 'Welcome' }] };
  const { chat, backend } = await open(app, { replies: [REPLY], threads: { t1: [old] } });

  await chat.send(PROMPT);
  await chat.send('Thanks');

  await chat.keeps(['Welcome', PROMPT, REPLY, 'Thanks', 'You said: Thanks']);
  expect(await backend('rows', 't1')).toHaveLength(5);
});

test('a held reply streams, and is unsaved while saves fail', async ({ app }) => {
  const { chat, backend } = await open(app);
  await backend('hold', 2);
  await chat.send(PROMPT);
  await chat.shows([PROMPT, { text: 'Start with ', outcome: 'streaming' }]);

  await backend('fail', 'save');
  await backend('release');

  await chat.shows([PROMPT, { text: REPLY, save: { state: 'unsaved' } }]);
  await backend('mend');
  await retryLast(chat);
  await chat.keeps([PROMPT, REPLY]);
});

test('a start fails with the chosen code, as often as asked', async ({ app }) => {
  const { chat, backend } = await open(app);
  await backend('fail', 'start', { code: 'auth', times: 1 });

  await chat.send(PROMPT);

  await chat.reaches({ status: 'error', error: { code: 'auth' } });
  await retryLast(chat);
  await chat.keeps([PROMPT, REPLY]);
});

test('a lost stream leaves half a reply', async ({ app }) => {
  const { chat, backend } = await open(app);
  await backend('fail', 'stream');

  await chat.send(PROMPT);

  await chat.shows([PROMPT, { text: 'Start with ', outcome: 'interrupted' }]);
});

test('a scripted error fails the turn after its text', async ({ app }) => {
  const { chat } = await open(app, { replies: [{ text: 'Start', error: 'Overloaded' }] });

  await chat.send(PROMPT);

  await chat.reaches({ error: { code: 'generation', message: 'Overloaded' } });
  await chat.shows([PROMPT, { text: 'Start', outcome: 'failed' }]);
});

test('a failed read is reported', async ({ app }) => {
  const { chat, backend } = await open(app);
  await backend('fail', 'load', { code: 'permanent' });

  await chat.call('refetch');

  await chat.reaches({ error: { code: 'permanent' } });
});

test('bad input is named', async ({ app }) => {
  await expect(open(app, { reply: 'Hi' })).rejects.toThrow("no option 'reply'");
  await expect(open(app, { replies: [7] })).rejects.toThrow("'replies' must be");
  const { backend } = await open(app);
  await expect(backend('fail', 'safe')).rejects.toThrow("not 'safe'");
});
