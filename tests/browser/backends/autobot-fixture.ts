import { startAutoBot } from '../../../www/doubles/autobot/index.ts';
import { test as base, expect, POLLING } from './harness.ts';

export { expect };

export const PROMPT = 'Disk usage?';
export const REPLY = 'The disk is 40% full.';
export const TOOL = { name: 'df', input: {}, output: '/dev/sda1 40%', narration: 'Let me look.' };
export const CITATIONS = [{ title: 'Runbook', snippet: 'Keep disks under 80%.' }];

export const until = (read) => expect.poll(read, POLLING);
export const stored = (text) => ({ text, save: { state: 'confirmed' } });
export const unsaved = (text, why = /./) => ({
  text,
  save: { state: 'unsaved', onDevice: true, reason: expect.stringMatching(why) },
});

/** Names each part by its text, or by the type of AutoBot's message. */
export async function outline(chat, index = 1) {
  const { parts } = (await chat.snapshot()).messages[index];
  return parts.map(({ type, text, title, data }) => data?.type ?? `${type}: ${text ?? title}`);
}

/** `bot` is the double. `open` starts replykeep on a thread, and `chat` is a new one, opened. */
export const test = base.extend({
  mode: ['before-fix', { option: true }],
  isLater: [false, { option: true }],
  repair: [false, { option: true }],
  bot: async ({ mode, isLater }, use) => {
    const bot = await startAutoBot({ mode, isLater });
    await use({ ...bot, texts: ({ id }) => bot.rows(id).map(({ text }) => text) });
    await bot.close();
  },
  open: ({ app, bot, repair }, use) =>
    use(async (threadId, { settings, account, ...options } = {}) => {
      const all = { baseUrl: bot.url, repair, ...options };
      await app.start('replykeep/autobot', 'autoBotBackend', all, { settings, account });
      return app.open(threadId);
    }),
  chat: async ({ bot, open }, use) => use(await open(bot.createThread())),
});

/** Stores prompts and other rows ten minutes apart, unless they say when. */
export function seed(bot, rows) {
  const start = Date.UTC(2026, 6, 30, 14);
  const timeOf = (index) => new Date(start + index * 600_000).toISOString().slice(0, 19);
  return bot.store.create(
    rows.map((row, index) => ({
      id: `row-${index}`,
      timestamp: timeOf(index).replace('T', ' '),
      ...(typeof row === 'string' ? { sender: 'user', text: row, messageType: 'default' } : row),
    })),
  );
}

export const answer = (text, fields) => ({
  sender: 'assistant',
  text,
  messageType: 'response',
  metadata: { message_type: 'llm_response', iteration: 1 },
  ...fields,
});

export const longChat = (turns) =>
  Array.from({ length: turns }, (_, n) => [`Question ${n}`, answer(`Answer ${n}`)]).flat();
