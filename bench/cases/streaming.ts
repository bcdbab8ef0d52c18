import { setTimeout as sleep } from 'node:timers/promises';
import { CLIENTS, type ClientName, PEERS } from '../clients.ts';
import type { Lab, Tab } from '../lab.ts';
import type { Dialect } from '../page/client.ts';
import type { ReplyShape } from '../page/reply.ts';
import { profiled } from '../profile.ts';
import type { Case, Figure } from './case.ts';

/** Some peers would take minutes over a case. */
const PEER_LIMIT_MS = 5_000;

interface Turn extends ReplyShape {
  history: number;
  dialect?: Dialect;
}

export async function warmedUp(lab: Lab, client: ClientName, dialect?: Dialect): Promise<Tab> {
  const tab = await lab.open(client);
  await tab.page.evaluate(async (dialect) => {
    if (dialect) await harness.start({ dialect });
    harness.stock(0);
    await harness.open('warm-up');
    await harness.turn({ deltas: 2_000 });
  }, dialect);
  return tab;
}

/** Gives a tab whose code is warm and whose heap is collected, with only the sending left to do. */
export async function readyToSend(lab: Lab, client: ClientName, turn: Turn): Promise<Tab> {
  const tab = await warmedUp(lab, client, turn.dialect);
  await tab.page.evaluate(async (turn) => {
    harness.stock(turn.history);
    await harness.open('measured');
    harness.prepare(turn);
  }, turn);
  await tab.cdp.send('HeapProfiler.collectGarbage');
  return tab;
}

async function send(tab: Tab, limitMs: number): Promise<Figure> {
  const start = await tab.cpuMs();
  const sent = tab.page.evaluate(() => harness.send()).then(() => true);
  for (;;) {
    const isDone = await Promise.race([sent, sleep(1_000, false, { ref: false })]);
    const value = (await tab.cpuMs()) - start;
    if (isDone) return { value };
    if (value > limitMs) return { value, isCutShort: true };
  }
}

interface Options {
  clients?: ClientName[];
  peerLimitMs?: number;
}

/** Measures the main thread's CPU time from sending a prompt until the client has settled. */
export function streaming(name: string, title: string, turn: Turn, options: Options = {}): Case {
  const { clients = CLIENTS, peerLimitMs = PEER_LIMIT_MS } = options;
  return {
    rows: { [name]: { title, unit: 'ms' } },
    clients,
    async measure(lab, client) {
      await using tab = await readyToSend(lab, client, turn);
      const work = () => send(tab, PEERS.includes(client) ? peerLimitMs : Infinity);
      const figure = await profiled(lab, tab, `${name}-${client}`, work);
      if (!figure.isCutShort) await tab.page.evaluate(() => harness.verify());
      return { [name]: figure };
    },
  };
}
