import type { Case, Figure } from './cases/case.ts';
import { type ClientName, PEERS } from './clients.ts';
import type { Lab } from './lab.ts';

/** A peer that takes longer over a case is measured once. */
const SLOW_SECONDS = 10;

/** Every round's figures, by row and client. */
export class Results {
  readonly #samples = new Map<string, Figure[]>();

  add(row: string, client: ClientName, figure: Figure): void {
    this.#samples.set(`${row} ${client}`, [...this.samples(row, client), figure]);
  }

  samples(row: string, client: ClientName): Figure[] {
    return this.#samples.get(`${row} ${client}`) ?? [];
  }

  /** Of an even number of rounds, the one that favours a peer over us. */
  median(row: string, client: ClientName): Figure | undefined {
    const sorted = this.samples(row, client).toSorted((a, b) => a.value - b.value);
    return sorted[(sorted.length - (client === 'replykeep' ? 0 : 1)) >> 1];
  }
}

export interface Plan {
  cases: [name: string, Case][];
  clients: ClientName[];
  rounds: number;
}

/** Each round takes every case and client in turn, so that a change in load meets them all. */
export async function measure(lab: Lab, { cases, clients, rounds }: Plan): Promise<Results> {
  const results = new Results();
  const finished = new Set<string>();
  for (let round = 1; round <= rounds; round++) {
    for (const [name, it] of cases) {
      if (round > (it.maxRounds ?? rounds)) continue;
      const order = round % 2 === 0 ? clients.toReversed() : clients;
      for (const client of order.filter((client) => it.clients.includes(client))) {
        const run = `${name} ${client}`;
        const isPeer = PEERS.includes(client);
        // The peers take most of the time, so they sit out every other round.
        if (finished.has(run) || (isPeer && round % 2 === 0)) continue;
        const start = performance.now();
        const figures = Object.entries(await it.measure(lab, client));
        const seconds = Math.round((performance.now() - start) / 1000);
        for (const [row, figure] of figures) results.add(row, client, figure);
        const isSlow = seconds > SLOW_SECONDS || figures.some(([, { isCutShort }]) => isCutShort);
        if (isPeer && isSlow) finished.add(run);
        const values = figures.map(([, { value }]) => Math.round(value));
        console.error(`Round ${round} of ${rounds}: ${run} ${values.join(' ')} (in ${seconds} s)`);
      }
    }
  }
  return results;
}
