import { setTimeout as sleep } from 'node:timers/promises';
import { CLIENTS } from '../clients.ts';
import type { Case } from './case.ts';

const WINDING_DOWN_MS = 500;
const WATCH_MS = 1_500;

export const idle: Case = {
  rows: {
    timers: { title: 'Timers pending or set, after a turn has settled', unit: '' },
    requests: { title: 'Requests in that time', unit: '' },
  },
  clients: CLIENTS,
  maxRounds: 1,
  async measure(lab, client) {
    await using tab = await lab.open(client, { hasMeters: true });
    await tab.page.evaluate(async () => {
      harness.stock(10);
      await harness.open('measured');
      await harness.turn({ deltas: 10 });
    });
    await sleep(WINDING_DOWN_MS);
    await tab.page.evaluate(() => {
      meters.timersSet = meters.pendingTimers.size;
      harness.server.requests = 0;
    });
    await sleep(WATCH_MS);
    return tab.page.evaluate(() => ({
      timers: { value: meters.timersSet },
      requests: { value: harness.server.requests },
    }));
  },
};
