// Writing replies through /save, against a double with AutoBot's lossy merge.

import {
  answer,
  CITATIONS,
  expect,
  longChat,
  outline,
  PROMPT,
  REPLY,
  seed,
  stored,
  TOOL,
  test,
  unsaved,
  until,
} from './autobot-fixture.ts';

test.use({ repair: true });

const HISTORY = ['Hi', answer('Hello.'), 'Who are you?', answer('I am AutoBot, at your service.')];
const AT_ONCE = { timestamp: '2026-07-30 14:01:00' };
const terminal = (messageType, text) => ({ sender: 'system', messageType, text, ...AT_ONCE });

const post = (bot, id, messages) =>
  fetch(`${bot.url}/api/chats/${id}/save`, {
    method: 'POST',
    body: JSON.stringify({ data: { messages } }),
  });

async function ask(bot, chat) {
  bot.model.script(REPLY);
  await chat.send(PROMPT);
}

async function expectLast(chat, message) {
  await until(async () => (await chat.snapshot()).messages.at(-1)).toMatchObject(message);
}

test('saving only the new reply deletes every earlier one but the longest', async ({ bot }) => {
  const id = seed(bot, [...HISTORY, PROMPT]);

  await post(bot, id, [answer(REPLY, { id: 'new', timestamp: '2026-07-30 15:00:00' })]);

  expect(bot.texts({ id })).toEqual(['Hi', 'Who are you?', HISTORY[3].text, PROMPT, REPLY]);
});

test('a repair resends every stored row unchanged, and loses none', async ({ bot, open }) => {
  const id = seed(bot, HISTORY);
  const before = structuredClone(bot.store.sessions.get(id));
  const chat = await open(id);

  await ask(bot, chat);

  await expectLast(chat, stored(REPLY));
  expect(bot.store.sessions.get(id).slice(0, 4)).toEqual(before);
  expect(bot.texts(chat).slice(4)).toEqual([PROMPT, REPLY]);
  expect(bot.saves).toEqual([expect.arrayContaining(before)]);
});

test('tool rows survive a repair, though resending them in order loses one', async ({
  bot,
  open,
}) => {
  const rows = [
    'Uptime?',
    terminal('terminal_command', 'uptime'),
    terminal('terminal_output', '3 days up'),
  ];
  const plain = seed(bot, rows);
  await post(bot, plain, bot.store.sessions.get(plain));
  expect(bot.texts({ id: plain })).toEqual(['Uptime?', '3 days up']);
  const chat = await open(seed(bot, rows));

  await ask(bot, chat);

  await expectLast(chat, stored(REPLY));
  expect(bot.texts(chat)).toEqual(['Uptime?', 'uptime', '3 days up', PROMPT, REPLY]);
});

test('another device sees a repaired turn as it was watched', async ({ bot, chat, open }) => {
  bot.model.script({ text: REPLY, tool: TOOL, citations: CITATIONS });
  await chat.send(PROMPT);
  await chat.keeps([PROMPT, TOOL.narration + REPLY]);
  const watched = await outline(chat);

  const elsewhere = await open(chat.id, { account: 'another device' });

  await elsewhere.shows([PROMPT, { metadata: { model: 'demo-7b' } }]);
  expect(await outline(elsewhere)).toEqual(watched);
  expect(bot.texts(chat)).toEqual([PROMPT, `${TOOL.narration}\n\n${REPLY}`, 'df', TOOL.output]);
});

test('half a reply is stored as half a reply', async ({ bot, chat, open }) => {
  bot.model.script({ text: 'The disk', error: 'The model went away.' });
  await chat.send(PROMPT);
  await chat.shows([PROMPT, stored('The disk')]);

  const elsewhere = await open(chat.id, { account: 'another device' });

  await elsewhere.shows([PROMPT, { text: 'The disk', outcome: 'failed' }]);
});

test('replies that were left on the device are stored, each after its prompt', async ({
  bot,
  open,
}) => {
  const before = await open(bot.createThread(), { repair: false });
  bot.model.script('One.', 'Two.');
  for (const prompt of ['First', 'Second']) await before.send(prompt);
  await before.shows(['First', unsaved('One.'), 'Second', unsaved('Two.')]);

  const chat = await open(before.id);

  await chat.keeps(['First', 'One.', 'Second', 'Two.']);
  expect(bot.texts(chat)).toEqual(['First', 'One.', 'Second', 'Two.']);
});

test('a prompt queued behind a tool turn shares its second, and every reply is repaired', async ({
  bot,
  chat,
}) => {
  const now = Date.now();
  bot.store.now = () => now;
  const tool = { name: 'respond', input: {}, output: 'Done one.', narration: 'Working.' };
  bot.model.script({ text: '', tool }, 'Two.', { text: 'Three.', tool: TOOL });
  bot.model.hold();
  await chat.send('First');
  await chat.shows(['First', { text: 'Working.Done one.', outcome: 'streaming' }]);
  await chat.send('Second');

  bot.model.release();

  const shown = ['First', 'Working.Done one.', 'Second', 'Two.'];
  await chat.keeps(shown);
  await chat.send('Third');
  await chat.keeps([...shown, 'Third', `${TOOL.narration}Three.`]);
  const rows = ['First', 'Working.', 'Done one.', 'Second', 'Two.', 'Third'];
  expect(bot.texts(chat)).toEqual([...rows, `${TOOL.narration}\n\nThree.`, 'df', TOOL.output]);
});

test('ties are broken by moving rows back, and no further than they need', async ({
  bot,
  open,
}) => {
  const prompt = (text) => ({ sender: 'user', text, ...AT_ONCE });
  const tied = [
    prompt('Two'),
    answer('2.', AT_ONCE),
    prompt('Three'),
    answer('3.', AT_ONCE),
    prompt('Four'),
  ];
  const chat = await open(seed(bot, ['One', ...tied]));
  const before = bot.texts(chat);

  await ask(bot, chat);

  await expectLast(chat, stored(REPLY));
  expect(bot.texts(chat)).toEqual([...before, PROMPT, REPLY]);
  const times = bot.store.sessions.get(chat.id).map(({ timestamp }) => timestamp.slice(-5));
  expect(times.slice(0, 6)).toEqual(['00:00', '00:58', '00:58', '00:59', '00:59', '01:00']);
});

test('what the respond tool has stored is not stored again', async ({ bot, chat, open }) => {
  const tool = { name: 'respond', input: {}, output: REPLY, narration: 'Working.' };
  bot.model.script({ text: '', tool });
  await chat.send(PROMPT);
  await chat.keeps([PROMPT, `Working.${REPLY}`]);

  const elsewhere = await open(chat.id, { account: 'another device' });

  await elsewhere.keeps([PROMPT, `Working.${REPLY}`]);
  expect(bot.texts(chat)).toEqual([PROMPT, 'Working.', REPLY]);
});

test('a rejected draft and its replacement stay two parts of one reply', async ({
  bot,
  chat,
  open,
}) => {
  bot.faults.set('reject-draft', 1);
  bot.model.script('It is Sydney.', 'It is Canberra.');
  await chat.send(PROMPT);
  await chat.keeps([PROMPT, 'It is Sydney.It is Canberra.']);

  const elsewhere = await open(chat.id, { account: 'another device' });

  expect(await outline(elsewhere)).toEqual(['text: It is Sydney.', 'text: It is Canberra.']);
});

test('a save whose answer is lost is not made again', async ({ bot, chat }) => {
  bot.faults.set('lose-save-response', 1);

  await ask(bot, chat);

  await chat.keeps([PROMPT, REPLY]);
  expect(bot.texts(chat)).toEqual([PROMPT, REPLY]);
  expect(bot.saves).toHaveLength(1);
});

test('a save that is acknowledged but lost waits for a retry', async ({ bot, chat }) => {
  bot.faults.set('lose-save', 1);
  await ask(bot, chat);
  await chat.shows([PROMPT, unsaved(REPLY, /acknowledged/)]);
  expect(bot.saves).toHaveLength(1);

  await chat.call('retry', (await chat.snapshot()).messages[1].id);

  await chat.keeps([PROMPT, REPLY]);
  expect(bot.texts(chat)).toEqual([PROMPT, REPLY]);
  expect(bot.saves).toHaveLength(2);
});

test('a chat of more than a page is repaired whole', async ({ bot, open }) => {
  const chat = await open(seed(bot, longChat(60)));

  await ask(bot, chat);

  await expectLast(chat, stored(REPLY));
  expect(bot.rows(chat.id)).toHaveLength(122);
});

test('it refuses when it cannot read every row', async ({ bot, open }) => {
  bot.force('/export', { status: 404, body: '{"detail":"Not Found"}' });
  const chat = await open(seed(bot, longChat(60)));

  await ask(bot, chat);

  await expectLast(chat, unsaved(REPLY, /newest 100 of this chat's 121 rows/));
  expect(bot.saves).toEqual([]);
});

const UNSAFE_CHATS = {
  'would delete other rows': ['Run', ...[...'abcdef'].map((it) => terminal('terminal_output', it))],
  'move a row to another turn': [
    'Hi',
    answer('Hello.', AT_ONCE),
    // The server's clock has been put back.
    { sender: 'user', text: 'So?', timestamp: '2026-07-30 14:00:30' },
  ],
  'no timestamp': ['Hi', answer('Hello.', { timestamp: 1790000000 })],
};

for (const [why, rows] of Object.entries(UNSAFE_CHATS)) {
  test(`it refuses, and says why: ${why}`, async ({ bot, open }) => {
    const chat = await open(seed(bot, rows));

    await ask(bot, chat);

    await expectLast(chat, unsaved(REPLY, new RegExp(why)));
    expect(bot.saves).toEqual([]);
  });
}

test('rows that the server loses all the same are reported, whole', async ({ app, bot, open }) => {
  const id = seed(bot, HISTORY);
  const [, victim] = bot.store.sessions.get(id);
  await app.page.route('**/save', async (route) => {
    const response = await route.fetch();
    bot.store.sessions.get(id).splice(1, 1);
    await route.fulfill({ response });
  });
  app.allow('vanished', victim.text);

  await ask(bot, await open(id));

  await until(() => app.events.find(({ type }) => type === 'unsaved')?.error).toMatchObject({
    message: expect.stringContaining("lost 1 of the chat's 5 rows"),
    body: JSON.stringify([victim]),
  });
});

test.describe('after the upstream fix', () => {
  test.use({ mode: 'after-fix' });

  test('it writes only the reply that the server failed to', async ({ bot, chat }) => {
    bot.model.script('Hello.');
    await chat.send('Hi');
    await chat.keeps(['Hi', 'Hello.']);
    bot.faults.set('lose-reply', 1);

    await ask(bot, chat);

    await chat.keeps(['Hi', 'Hello.', PROMPT, REPLY]);
    expect(bot.texts(chat)).toEqual(['Hi', 'Hello.', PROMPT, REPLY]);
    expect(bot.saves).toHaveLength(1);
  });
});
