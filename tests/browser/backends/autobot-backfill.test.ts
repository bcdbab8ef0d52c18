// Mending a chat that lost its replies before replykeep was there. Against a double of AutoBot.

import { expect, TOOL, test } from './autobot-fixture.ts';

test.use({ repair: true });

/** The report's shape: six turns, one of whose prompts the server has dropped as a repeat. */
const TURNS = [
  ['Hello, bot.', 'Hello! How can I help?'],
  ['hello', 'Hello! How can I help?'],
  ['hello', 'Hello again.'],
  ['How are you today?', 'Well, thank you.'],
  ['Nice to hear your voice.', 'That is kind of you.'],
  ['What can you do?', 'I can help with:\n\n- **files**\n- commands'],
];
const MENDED = TURNS.toSpliced(2, 1).flat();
const FIRST_REPORT = {
  placed: [0, 1, 3, 4, 5],
  pending: [],
  present: [],
  unplaced: [{ turn: 2, reason: 'no-prompt' }],
};

/** Has the turns with no replykeep, and lets the server clean up after them. */
async function damagedChat(bot, turns = TURNS) {
  const id = bot.createThread();
  for (const [message, reply] of turns) {
    bot.model.script(reply);
    const init = { method: 'POST', body: JSON.stringify({ message }) };
    await (await fetch(`${bot.url}/api/chats/${id}/message`, init)).text();
  }
  bot.faults.set('cold-read', 1);
  return id;
}

function backfill(bot, chat, dryRun = false) {
  const run = async ([id, conversation, dryRun]) => {
    const turns = conversation.map(({ user, assistant }) => ({ prompt: user, reply: assistant }));
    const progress = [];
    const onProgress = ({ placed }) => progress.push(placed.length);
    const { error, ...report } = await window.client
      .thread(id)
      .backfill(turns, { dryRun, onProgress });
    return { report, progress, errorCode: error?.code };
  };
  return chat.page.evaluate(run, [chat.id, bot.store.conversations.get(chat.id), dryRun]);
}

test('six turns against five prompts: each reply goes after its own', async ({ bot, open }) => {
  const chat = await open(await damagedChat(bot));
  expect(bot.rows(chat.id).map(({ role }) => role)).toEqual(Array(5).fill('user'));

  const { report, progress } = await backfill(bot, chat);

  expect(report).toEqual(FIRST_REPORT);
  expect([progress[0], progress.at(-1)]).toEqual([0, 5]);
  expect(bot.texts(chat)).toEqual(MENDED);
  await chat.keeps(MENDED);
});

test('a dry run reports the same, and writes nothing', async ({ bot, open }) => {
  const chat = await open(await damagedChat(bot));

  const { report } = await backfill(bot, chat, true);

  expect(report).toEqual(FIRST_REPORT);
  expect(bot.saves).toEqual([]);
  await chat.shows(MENDED.filter((_, index) => index % 2 === 0));
});

test('a second run changes nothing, on this device or another', async ({ bot, open }) => {
  const chat = await open(await damagedChat(bot));
  await backfill(bot, chat);
  const again = { ...FIRST_REPORT, placed: [], present: FIRST_REPORT.placed };

  expect((await backfill(bot, chat)).report).toEqual(again);
  bot.faults.set('cold-read', 1);
  const elsewhere = await open(chat.id, { account: 'another device' });
  expect((await backfill(bot, elsewhere)).report).toEqual(again);

  expect(bot.saves).toHaveLength(5);
  expect(bot.texts(chat)).toEqual(MENDED);
});

test('a turn that left only tool rows gets its reply', async ({ bot, open }) => {
  const chat = await open(await damagedChat(bot, [['Disk?', { text: '40% full.', tool: TOOL }]]));

  expect((await backfill(bot, chat)).report.placed).toEqual([0]);

  await chat.keeps(['Disk?', '40% full.']);
  expect(bot.texts(chat)).toEqual(['Disk?', '40% full.', TOOL.name, TOOL.output]);
});

test('it needs `repair`', async ({ bot, open }) => {
  const chat = await open(await damagedChat(bot), { repair: false });

  expect((await backfill(bot, chat)).errorCode).toBe('unsupported');
  expect(bot.saves).toEqual([]);
});
