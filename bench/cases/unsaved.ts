import { cpuOf } from '../cpu.ts';
import type { Lab, Tab } from '../lab.ts';
import { PROMPT, type Setup, toRow } from '../page/client.ts';
import { historyOf, textsOf } from '../page/history.ts';
import { Reply } from '../page/reply.ts';
import type { Server } from '../page/server.ts';
import type { Case, Figure } from './case.ts';
import { checkShown, openViewer } from './watching.ts';

const SETUP: Setup = {
  // A client takes up unfinished work as it starts. The page's first one must not find this.
  account: 'measured',
  isRemote: true,
  // With a save route, the client would mend the loss.
  savedBy: 'server',
};
/** Only so that the reply is flagged without the wait. */
const HASTY: Setup = { ...SETUP, settings: { absentSpanMs: 1, backoffMinMs: 10 } };

async function untilUnsaved({ page }: Tab): Promise<void> {
  await page.evaluate(() => viewer.until(() => viewer.messages[1]?.save.state === 'unsaved'));
}

/** The server loses the first reply, and the thread goes on elsewhere. Gives the thread's texts. */
async function store(lab: Lab, server: Server, length: number): Promise<string[]> {
  const reply = new Reply('lost', 'ai-sdk', { deltas: 125 });
  server.reply = reply;
  server.savesReplies = false;
  await using tab = await openViewer(lab, {}, HASTY);
  await tab.page.evaluate(async (prompt) => {
    await viewer.show('measured', 0);
    await viewer.chat.sendMessage(prompt);
  }, PROMPT);
  await untilUnsaved(tab);
  const later = historyOf(length - 2);
  server.rows?.push(...later.map(toRow));
  await tab.page.evaluate(async (count) => {
    await viewer.chat.refetch();
    await viewer.settled(count);
  }, length);
  return [PROMPT, reply.text, ...textsOf(later)];
}

async function cpuOfReopening(lab: Lab, length: number): Promise<Figure> {
  const server = lab.newServer([]);
  const texts = await store(lab, server, length);
  server.requests = 0;
  await using tab = await lab.open('replykeep', { keepsStorage: true });
  // An hour on. For a reply's first minutes the client keeps looking, with pauses of random length.
  await tab.page.evaluate(() => {
    const { now } = Date;
    Date.now = () => now() + 3_600_000;
  });
  const reopen = async (): Promise<void> => {
    await tab.page.evaluate((setup) => harness.start(setup), SETUP);
    await tab.page.evaluate((count) => viewer.show('measured', count), length);
    await untilUnsaved(tab);
    await tab.page.evaluate(() => viewer.rested());
  };
  const value = await cpuOf(lab, tab, `unsaved-${length}`, reopen);
  await checkShown(tab, texts);
  if (server.requests === 0) throw new Error('The client never asked the server.');
  return { value };
}

export const unsaved: Case = {
  rows: {
    'unsaved-1000': { title: 'Reopening 1,000 messages, with an early reply unsaved', unit: 'ms' },
    'unsaved-10000': { title: 'The same, with 10,000 messages', unit: 'ms' },
  },
  clients: ['replykeep'],
  maxRounds: 1,
  async measure(lab) {
    return {
      'unsaved-1000': await cpuOfReopening(lab, 1_000),
      'unsaved-10000': await cpuOfReopening(lab, 10_000),
    };
  },
};
