import type { ClientName } from '../clients.ts';
import type { Lab } from '../lab.ts';
import { profile } from '../profile.ts';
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
async function timeToShow(lab: Lab, client: ClientName, length: number): Promise<Figure> {
  await store(lab, client, length);
  await using tab = await lab.open(client, { keepsStorage: true });
  const work = () =>
    tab.page.evaluate(async () => {
      const start = performance.now();
      await harness.reopen('measured');
      return performance.now() - start;
    });
  return {
    value: await (lab.isProfiling ? profile(tab, `reopen-${length}-${client}`, work) : work()),
  };
}

export const reopen: Case = {
  rows: {
    'reopen-100': { title: 'Opening 100 messages from the device, elapsed', unit: 'ms' },
    'reopen-10000': { title: 'The same, with 10,000 messages', unit: 'ms' },
  },
  clients: ['replykeep', 'tanstack-idb'],
  maxRounds: 3,
  measure: async (lab, client) => ({
    'reopen-100': await timeToShow(lab, client, 100),
    'reopen-10000': await timeToShow(lab, client, 10_000),
  }),
};
