// Mending a chat that lost its replies before replykeep was there. Against a double of AutoBot.

import { expect, stored, TOOL, test } from './autobot-fixture.ts';

test.use({ repair: true });

/** The report's shape: six turns, one of whose prompts the server has dropped as a repeat. */
const TURNS = [
  ['Hello, bot.', 'Hello! How can I help?'],
  ['hello', 'Hello! How can I help?'],
  ['How are you today?', 'Well, thank you.'],
  ['hello', 'Hello again.'],
  ['Nice to hear your voice.', 'That is kind of you.'],
  ['What can you do?', 'I can help with:\n\n- **files**\n- commands'],
];
const MENDED = TURNS.toSpliced(3, 1).flat();
const FIRST_REPORT = {
  placed: [0, 1, 2, 4, 5],
  pending: [],
  present: [],
  unplaced: [{ turn: 3, reason: 'no-prompt' }],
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
    const turns = (await import('replykeep/autobot')).autoBotTurns(conversation);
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

test('a turn that left only tool rows gets its reply, without markup', async ({ bot, open }) => {
  const reply = { text: '40% full.', reasoning: 'Use df.', tool: TOOL };
  const chat = await open(await damagedChat(bot, [['Disk?', reply]]));
  const said = `${TOOL.narration}\n\n40% full.`;

  expect((await backfill(bot, chat)).report.placed).toEqual([0]);

  await chat.keeps(['Disk?', said]);
  expect(bot.texts(chat)).toEqual(['Disk?', said, TOOL.name, TOOL.output]);
});

test('the replies to a prompt sent twice in a row come joined, and stay so', async ({
  bot,
  open,
}) => {
  const chat = await open(
    await damagedChat(bot, [
      ['hello', 'Hello!'],
      ['hello', 'Hello again.'],
    ]),
  );

  expect((await backfill(bot, chat)).report.placed).toEqual([0]);

  await chat.keeps(['hello', 'Hello!\n\nHello again.']);
});

test.describe('a reply that was stored as interrupted', () => {
  const WHOLE = 'one two three four five';

  /** The page is reloaded after the first word, and the server finishes the turn alone. */
  async function interrupted(app, bot, open) {
    const chat = await open(bot.createThread(), { settings: { longestTurnMs: 500 } });
    bot.model.script(WHOLE);
    bot.model.hold(1);
    await chat.send('Count');
    await chat.shows(['Count', 'one']);
    await app.reload(() => bot.model.release());
    await chat.shows(['Count', { ...stored('one'), outcome: 'interrupted' }]);
    await expect.poll(() => bot.store.conversations.has(chat.id)).toBe(true);
    return chat;
  }

  for (const device of ['this device', 'another device']) {
    test(`is completed from ${device}`, async ({ app, bot, open }) => {
      const { id } = await interrupted(app, bot, open);
      const chat =
        device === 'this device' ? await app.open(id) : await open(id, { account: device });

      expect((await backfill(bot, chat, true)).report.placed).toEqual([0]);
      expect(bot.texts(chat)).toEqual(['Count', 'one']);
      expect((await backfill(bot, chat)).report.placed).toEqual([0]);

      await chat.keeps(['Count', WHOLE]);
      expect(bot.texts(chat)).toEqual(['Count', WHOLE]);
      expect((await backfill(bot, chat)).report.present).toEqual([0]);
      await (await open(id)).keeps(['Count', WHOLE]);
    });
  }

  test('is left alone by a text that does not go on from it', async ({ app, bot, open }) => {
    const chat = await interrupted(app, bot, open);
    bot.store.conversations.set(chat.id, [{ user: 'Count', assistant: `zero ${WHOLE}` }]);

    expect((await backfill(bot, chat)).report.present).toEqual([0]);
    expect(bot.texts(chat)).toEqual(['Count', 'one']);
  });
});

test('it needs `repair`', async ({ bot, open }) => {
  const chat = await open(await damagedChat(bot), { repair: false });

  expect((await backfill(bot, chat)).errorCode).toBe('unsupported');
  expect(bot.saves).toEqual([]);
});
