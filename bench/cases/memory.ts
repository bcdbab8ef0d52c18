import { CLIENTS } from '../clients.ts';
import type { Tab } from '../lab.ts';
import type { Case, Figure } from './case.ts';

/** Has ten turns in each of these threads, and gives the memory that is held afterwards. */
async function heldAfter({ page, cdp }: Tab, first: number, end: number): Promise<Figure> {
  await page.evaluate(
    async ({ first, end }) => {
      for (let thread = first; thread < end; thread++) {
        harness.stock(0);
        await harness.open(`thread-${thread}`);
        for (let turn = 0; turn < 10; turn++) await harness.turn({ deltas: 100, perChunk: 100 });
      }
    },
    { first, end },
  );
  await cdp.send('HeapProfiler.collectGarbage');
  const { usedSize } = await cdp.send('Runtime.getHeapUsage');
  const wasm = await page.evaluate(() => meters.memories.map((it) => it.buffer.byteLength));
  return { value: wasm.reduce((sum, bytes) => sum + bytes, usedSize) / 1000 };
}

export const memory: Case = {
  rows: {
    'memory-100': { title: 'JS heap and WASM memory at turn 100', unit: 'kB' },
    'memory-1000': { title: 'The same, at turn 1,000', unit: 'kB' },
  },
  // With IndexedDB, TanStack would write a thread 100,000 times.
  clients: CLIENTS.filter((client) => client !== 'tanstack-idb'),
  // WASM memory grows by pages of 64 kB, and not always at the same turn.
  maxRounds: 5,
  async measure(lab, client) {
    await using tab = await lab.open(client, { hasMeters: true });
    return {
      'memory-100': await heldAfter(tab, 0, 10),
      'memory-1000': await heldAfter(tab, 10, 100),
    };
  },
};
