import { profiled } from '../profile.ts';
import type { Case } from './case.ts';
import { warmedUp } from './streaming.ts';

/** `deltas-10k` waits until the device has the history. A user does not. */
export const eager: Case = {
  rows: {
    'deltas-eager': {
      title: '20,000 deltas, one to a chunk, as soon as 10,000 messages have loaded',
      unit: 'ms',
    },
  },
  clients: ['floor', 'replykeep'],
  maxRounds: 3,
  async measure(lab, client) {
    await using tab = await warmedUp(lab, client);
    await tab.page.evaluate(() => {
      harness.stock(10_000);
      harness.prepare({ deltas: 20_000 });
    });
    await tab.cdp.send('HeapProfiler.collectGarbage');
    // Asking from here would come late, and miss some of the journal's work.
    const start = tab.cpuMsAtStamp();
    await profiled(lab, tab, `deltas-eager-${client}`, () =>
      tab.page.evaluate(async () => {
        await harness.load('measured');
        console.timeStamp();
        await harness.send();
        await harness.stored();
      }),
    );
    const value = (await tab.cpuMs()) - (await start);
    await tab.page.evaluate(() => harness.verify());
    return { 'deltas-eager': { value } };
  },
};
