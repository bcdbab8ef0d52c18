import type { ClientName } from '../clients.ts';
import type { Lab } from '../lab.ts';
import { profiled } from '../profile.ts';
import { longestTask } from '../trace.ts';
import type { Case, Figure } from './case.ts';

async function store(lab: Lab, client: ClientName, length: number): Promise<void> {
  await using tab = await lab.open(client);
  await tab.page.evaluate(async (length) => {
    harness.stock(length);
    await harness.open('measured');
    await harness.turn({ deltas: 1 });
  }, length);
}

/** A new page opens the thread. Its server never answers, so all comes from the device. */
async function timeToShow(lab: Lab, client: ClientName, name: string, length = 1): Promise<Figure> {
  await using tab = await lab.open(client, { keepsStorage: true });
  const work = () =>
    tab.page.evaluate(async (length) => {
      const start = performance.now();
      await harness.reopen('measured', length);
      return performance.now() - start;
    }, length);
  const value = await profiled(lab, tab, `reopen-${name}-${client}`, work);
  if (length > 1) await tab.page.evaluate((length) => harness.verifyReopened(length), length);
  return { value };
}

/** In a page of its own, since tracing takes time. */
async function longestPause(lab: Lab, client: ClientName): Promise<Figure> {
  await using tab = await lab.open(client, { keepsStorage: true });
  const reopenAll = () => harness.reopen('measured', 10_000);
  const figure = await longestTask(lab, tab, `reopen-task-${client}`, reopenAll);
  await tab.page.evaluate(() => harness.verifyReopened(10_000));
  return figure;
}

export const reopen: Case = {
  rows: {
    'reopen-100': { title: 'Opening 100 messages from the device, elapsed', unit: 'ms' },
    'reopen-10000': { title: 'The same, with 10,000 messages', unit: 'ms' },
    'reopen-whole': { title: 'The same, until all 10,000 are in the snapshot', unit: 'ms' },
    'reopen-task': { title: 'Longest task while reopening those', unit: 'ms' },
  },
  clients: ['replykeep', 'tanstack-idb'],
  maxRounds: 3,
  async measure(lab, client) {
    await store(lab, client, 100);
    const short = await timeToShow(lab, client, '100');
    await store(lab, client, 10_000);
    return {
      'reopen-100': short,
      'reopen-10000': await timeToShow(lab, client, '10000'),
      'reopen-whole': await timeToShow(lab, client, 'whole', 10_000),
      'reopen-task': await longestPause(lab, client),
    };
  },
};
