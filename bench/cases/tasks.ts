import { CLIENTS } from '../clients.ts';
import { longestTask } from '../trace.ts';
import type { Case } from './case.ts';

export const tasks: Case = {
  rows: {
    'task-open': { title: 'Longest task while taking in 10,000 messages', unit: 'ms' },
    'task-turn': { title: 'Longest task in the next turn, of 50 deltas', unit: 'ms' },
  },
  clients: CLIENTS,
  maxRounds: 3,
  async measure(lab, client) {
    await using tab = await lab.open(client);
    await tab.page.evaluate(() => harness.stock(10_000));
    const opening = await longestTask(lab, tab, `task-open-${client}`, () =>
      harness.open('measured'),
    );
    await tab.page.evaluate(() => harness.prepare({ deltas: 50 }));
    const turn = await longestTask(lab, tab, `task-turn-${client}`, () => harness.send());
    await tab.page.evaluate(() => harness.verify());
    return { 'task-open': opening, 'task-turn': turn };
  },
};
