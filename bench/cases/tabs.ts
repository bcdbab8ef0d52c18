import { cpuOf } from '../cpu.ts';
import type { Lab, Tab } from '../lab.ts';
import { PROMPT } from '../page/client.ts';
import { historyOf, textsOf } from '../page/history.ts';
import { Reply } from '../page/reply.ts';
import type { Case } from './case.ts';
import { checkShown, openViewer } from './watching.ts';

/** With a short interval, each chunk is a write, and there is no need to wait 200 ms for it. */
const SETUP = { settings: { journalIntervalMs: 1 } };
const SHAPE = { deltas: 2_000, perChunk: 20, gap: 20 };

/** Counts the old messages in all that the tab reads from IndexedDB from now on. */
function countReads({ page }: Tab) {
  return page.evaluateHandle(() => {
    const read = { messages: 0 };
    // A thread's title is how its first message begins, so the start alone does not count.
    meters.onRead = (json) => {
      read.messages += json.match(/Message \d+\.[^"]{400}/g)?.length ?? 0;
    };
    return read;
  });
}

/** The first tab has a turn. The second shows that thread, and the third shows none. */
async function beside(lab: Lab, length: number) {
  const history = historyOf(length);
  const server = lab.newServer(history);
  await using first = await openViewer(lab, { hasMeters: true }, SETUP);
  await first.page.evaluate(async (length) => {
    harness.stock(length);
    await harness.open('measured');
  }, length);
  await using second = await openViewer(lab, { keepsStorage: true });
  await second.page.evaluate((length) => viewer.show('measured', length), length);
  await using third = await openViewer(lab, { keepsStorage: true, hasMeters: true });
  const read = await countReads(third);

  const reply = new Reply('reply', 'ai-sdk', SHAPE);
  server.reply = reply;
  await second.cdp.send('HeapProfiler.collectGarbage');
  const turn = async (): Promise<void> => {
    await first.page.evaluate((shape) => {
      meters.writes = 0;
      return harness.turn(shape);
    }, SHAPE);
    await second.page.evaluate((count) => viewer.settled(count), length + 2);
  };
  const cpuMs = await cpuOf(lab, second, `tabs-${length}`, turn);
  await checkShown(second, [...textsOf(history), PROMPT, reply.text]);
  const writes = await first.page.evaluate(() => meters.writes);
  if (writes < 20) throw new Error(`The first tab made only ${writes} writes.`);

  const { messages } = await read.jsonValue();
  // A count of none means something only if a load would have been counted.
  await third.page.evaluate((count) => viewer.show('measured', count), length + 2);
  if ((await read.jsonValue()).messages < length) throw new Error('A load went uncounted.');
  return { perWrite: { value: cpuMs / writes }, loaded: { value: messages } };
}

export const tabs: Case = {
  rows: {
    'tab-20': { title: 'A second tab, for each write of the first, after 20 messages', unit: 'ms' },
    'tab-10000': { title: 'The same, after 10,000 messages', unit: 'ms' },
    'tab-loaded': { title: 'How many of those a tab loads that does not show them', unit: '' },
  },
  clients: ['replykeep'],
  maxRounds: 3,
  async measure(lab) {
    const [short, long] = [await beside(lab, 20), await beside(lab, 10_000)];
    return { 'tab-20': short.perWrite, 'tab-10000': long.perWrite, 'tab-loaded': long.loaded };
  },
};
