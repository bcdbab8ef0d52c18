import { cpuOf } from '../cpu.ts';
import type { Lab } from '../lab.ts';
import { historyOf, textsOf } from '../page/history.ts';
import type { Case, Figure } from './case.ts';
import { checkShown, openViewer } from './watching.ts';

const RETURNS = 9;
const HISTORY = historyOf(2);

/** Runs in the page. The clocks jump, since a return soon after the last may be passed over. */
function leaveAndReturn(): void {
  const setHidden = (value: boolean): void => {
    Object.defineProperties(document, {
      hidden: { value, configurable: true },
      visibilityState: { value: value ? 'hidden' : 'visible', configurable: true },
    });
    document.dispatchEvent(new Event('visibilitychange'));
  };
  setHidden(true);
  for (const clock of [performance, Date]) {
    const now = clock.now.bind(clock);
    clock.now = () => now() + 60_000;
  }
  setHidden(false);
}

async function store(lab: Lab, first: number, end: number): Promise<void> {
  const ids = Array.from({ length: end - first }, (_, n) => `thread-${first + n}`);
  await using tab = await lab.open('replykeep', { keepsStorage: first > 0 });
  await tab.page.evaluate(
    ({ ids, history }) => {
      harness.server.load(history);
      return viewer.store(ids, history);
    },
    { ids, history: HISTORY },
  );
}

/** The page shows the list and one thread, which gains a turn elsewhere before each return. */
async function cpuOfReturn(lab: Lab, threads: number): Promise<Figure> {
  const server = lab.newServer(HISTORY);
  await using tab = await openViewer(lab, { keepsStorage: true });
  const listed = await tab.page.evaluate(() => viewer.list());
  if (listed !== threads) throw new Error(`The list has ${listed} of ${threads} threads.`);
  await tab.page.evaluate((id) => viewer.show(id, 2), `thread-${threads - 1}`);
  const times: number[] = [];
  for (let n = 1; n <= RETURNS; n++) {
    const history = historyOf(HISTORY.length + 2 * n);
    server.load(history);
    const comeBack = async (): Promise<void> => {
      await tab.page.evaluate(leaveAndReturn);
      await tab.page.evaluate((count) => viewer.settled(count), history.length);
    };
    // One profile is enough.
    const isProfiling = lab.isProfiling && n === RETURNS;
    times.push(await cpuOf({ ...lab, isProfiling }, tab, `return-${threads}`, comeBack));
    await checkShown(tab, textsOf(history));
  }
  return { value: times.sort((a, b) => a - b)[RETURNS >> 1] as number };
}

export const returning: Case = {
  rows: {
    'return-200': { title: 'A return to the tab, with 200 threads on the device', unit: 'ms' },
    'return-2000': { title: 'The same, with 2,000 threads', unit: 'ms' },
  },
  clients: ['replykeep'],
  // Filling the device is slow, so one round has all the returns.
  maxRounds: 1,
  async measure(lab) {
    await store(lab, 0, 200);
    const few = await cpuOfReturn(lab, 200);
    await store(lab, 200, 2_000);
    return { 'return-200': few, 'return-2000': await cpuOfReturn(lab, 2_000) };
  },
};
