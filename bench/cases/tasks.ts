import { CLIENTS, type ClientName } from '../clients.ts';
import type { Lab, Tab } from '../lab.ts';
import { longestTask } from '../trace.ts';
import type { Case, Figure } from './case.ts';

async function takeIn(lab: Lab, tab: Tab, name: string): Promise<Figure> {
  await tab.page.evaluate(() => harness.stock(10_000));
  return longestTask(lab, tab, name, () => harness.open('measured'));
}

/** The page is given the same messages as the one before it, which has stored them. */
async function secondVisit(lab: Lab, client: ClientName): Promise<Figure> {
  {
    await using first = await lab.open(client);
    await first.page.evaluate(() => {
      harness.stock(10_000);
      return harness.open('measured');
    });
  }
  await using tab = await lab.open(client, { keepsStorage: true });
  return await takeIn(lab, tab, `task-again-${client}`);
}

export const tasks: Case = {
  rows: {
    'task-open': { title: 'Longest task while taking in 10,000 messages', unit: 'ms' },
    'task-again': { title: 'The same, on a second visit', unit: 'ms' },
    'task-turn': { title: 'Longest task in the next turn, of 50 deltas', unit: 'ms' },
  },
  clients: CLIENTS,
  maxRounds: 3,
  async measure(lab, client) {
    const again = await secondVisit(lab, client);
    await using tab = await lab.open(client);
    const opening = await takeIn(lab, tab, `task-open-${client}`);
    await tab.page.evaluate(() => harness.prepare({ deltas: 50 }));
    const turn = await longestTask(lab, tab, `task-turn-${client}`, () => harness.send());
    await tab.page.evaluate(() => harness.verify());
    return { 'task-open': opening, 'task-again': again, 'task-turn': turn };
  },
};
