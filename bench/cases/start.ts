import { CLIENTS } from '../clients.ts';
import type { Case } from './case.ts';

/** Nothing is cached. On loopback the download takes next to no time, so see the size as well. */
export const start: Case = {
  rows: { start: { title: 'Cold start, from navigation to ready, elapsed', unit: 'ms' } },
  clients: CLIENTS,
  async measure(lab, client) {
    await using tab = await lab.open(client);
    return { start: { value: await tab.page.evaluate(() => started) } };
  },
};
