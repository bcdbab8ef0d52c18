import { cpuOf } from '../cpu.ts';
import type { Lab } from '../lab.ts';
import { historyOf, textsOf } from '../page/history.ts';
import type { Case, Figure } from './case.ts';
import { checkShown, openViewer } from './watching.ts';

const WARM_UP = 1_000;

async function cpuOfPage(lab: Lab, length: number): Promise<Figure> {
  const server = lab.newServer(historyOf(WARM_UP));
  server.pages = false;
  await using tab = await openViewer(lab);
  // Cold code would add the same to both sizes, and so flatter the ratio.
  await tab.page.evaluate((count) => viewer.show('warm-up', count), WARM_UP);
  const history = historyOf(length);
  server.load(history);
  await tab.cdp.send('HeapProfiler.collectGarbage');
  const show = () => tab.page.evaluate((count) => viewer.show('measured', count), length);
  const value = await cpuOf(lab, tab, `rows-${length}`, show);
  await checkShown(tab, textsOf(history));
  return { value };
}

export const rows: Case = {
  rows: {
    'rows-2000': { title: 'Reading and storing a history of 2,000 rows, in one page', unit: 'ms' },
    'rows-20000': { title: 'The same, with 20,000 rows', unit: 'ms' },
  },
  clients: ['replykeep'],
  maxRounds: 1,
  async measure(lab) {
    return { 'rows-2000': await cpuOfPage(lab, 2_000), 'rows-20000': await cpuOfPage(lab, 20_000) };
  },
};
