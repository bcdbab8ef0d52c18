// The report: streamed replies are never stored, so each vanishes on reload. Against a double.

import {
  CITATIONS,
  expect,
  outline,
  PROMPT,
  REPLY,
  stored,
  TOOL,
  test,
  unsaved,
} from './autobot-fixture.ts';

/** The GUI as the report describes it: it shows the stream, and shows the store after a reload. */
const reportedClient = {
  async send([url, id, message]) {
    const init = { method: 'POST', body: JSON.stringify({ message, context: {} }) };
    const stream = await (await fetch(`${url}/api/chats/${id}/message`, init)).text();
    const frames = stream.match(/\{.*/g).map((line) => JSON.parse(line));
    return [message, frames.findLast(({ type }) => type === 'response').content];
  },
  async load([url, id]) {
    const { data } = await (await fetch(`${url}/api/chat/sessions/${id}`)).json();
    return data.messages.map(({ text }) => text);
  },
};

const exchange = ({ page, id }, text) =>
  page.evaluate(([id, text]) => window.client.thread(id).sendMessage(text), [id, text]);

test('the reported client shows a reply, and loses it on reload', async ({ app, bot }) => {
  const id = bot.createThread();
  bot.model.script(REPLY);
  const shown = await app.page.evaluate(reportedClient.send, [bot.url, id, PROMPT]);
  expect(shown).toEqual([PROMPT, REPLY]);

  await app.page.reload();

  expect(await app.page.evaluate(reportedClient.load, [bot.url, id])).toEqual([PROMPT]);
  expect(bot.store.conversations.get(id)).toEqual([{ user: PROMPT, assistant: REPLY }]);
});

test('replykeep keeps it through reload and refetch, as unsaved', async ({ app, bot, chat }) => {
  const kept = [stored(PROMPT), { ...unsaved(REPLY, /not stored/), outcome: 'complete' }];
  bot.model.script(REPLY);
  await chat.send(PROMPT);
  await chat.shows(kept);

  await app.reload();
  await app.page.evaluate((id) => window.client.thread(id).refetch(), chat.id);

  await chat.shows(kept);
  expect(bot.texts(chat)).toEqual([PROMPT]);
  expect(bot.saves).toEqual([]);
});

test('each reply stays after its own prompt, though wording repeats', async ({
  app,
  bot,
  chat,
}) => {
  bot.model.script('Hello!', 'Hello!', 'Bye.');
  for (const prompt of ['hello', 'hello', 'bye']) await exchange(chat, prompt);
  const kept = [
    ...[stored('hello'), unsaved('Hello!')],
    ...[stored('hello'), unsaved('Hello!')],
    ...[stored('bye'), unsaved('Bye.')],
  ];
  await chat.shows(kept);

  await app.reload();

  await chat.shows(kept);
});

test('a reply keeps its watched order, citations and model beside stored tool rows', async ({
  app,
  bot,
  chat,
}) => {
  bot.model.script({ text: REPLY, reasoning: 'Use df.', tool: TOOL, citations: CITATIONS });
  await chat.send(PROMPT);
  await chat.shows([stored(PROMPT), unsaved(TOOL.narration + REPLY)]);

  await app.reload();

  await chat.shows([
    PROMPT,
    { ...unsaved(TOOL.narration + REPLY), metadata: { model: 'demo-7b' } },
  ]);
  expect(await outline(chat)).toEqual([
    'reasoning: Use df.',
    'text: Let me look.',
    'source-document: Runbook',
    'terminal_command',
    'terminal_output',
    `text: ${REPLY}`,
  ]);
  expect(bot.texts(chat)).toEqual([PROMPT, TOOL.name, TOOL.output]);
});

test('tool output with the same text never passes for the reply', async ({ bot, chat }) => {
  bot.model.script({ text: REPLY, tool: { name: 'echo', input: {}, output: REPLY } });
  await chat.send(PROMPT);

  await chat.shows([stored(PROMPT), unsaved(REPLY)]);
  expect(bot.texts(chat)).toEqual([PROMPT, 'echo', REPLY]);
});

test('what the respond tool says is stored, and shown once', async ({ app, bot, chat }) => {
  const tool = { name: 'respond', input: {}, output: REPLY };
  bot.model.script({ text: '', tool }, { text: '', tool: { ...tool, narration: 'Again: ' } });
  await chat.send(PROMPT);
  await chat.send('And now?');
  const kept = [PROMPT, stored(REPLY), 'And now?', unsaved(`Again:${REPLY}`)];
  await chat.shows(kept);

  await app.reload();

  await chat.shows(kept);
});

test('a reply outlives a repeated prompt that the server cleans away', async ({
  app,
  bot,
  chat,
}) => {
  bot.model.script('Hi!', 'Hi again!');
  await exchange(chat, 'hello');
  await exchange(chat, 'hello');
  await chat.shows([stored('hello'), unsaved('Hi!'), stored('hello'), unsaved('Hi again!')]);
  app.allow('vanished', 'hello');

  await app.reload(() => bot.faults.set('cold-read', 1));

  await chat.shows([stored('hello'), unsaved('Hi!'), unsaved('Hi again!')]);
});
