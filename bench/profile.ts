import { mkdir, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Lab, Tab } from './lab.ts';

const TOP = 40;

/** Does the work, under the profiler if the run asks for that. */
export function profiled<T>(lab: Lab, tab: Tab, name: string, work: () => Promise<T>): Promise<T> {
  return lab.isProfiling ? profile(tab, name, work) : work();
}

/** Writes a profile of the work that DevTools can open, and prints where the time went. */
async function profile<T>({ cdp }: Tab, name: string, work: () => Promise<T>): Promise<T> {
  await cdp.send('Profiler.enable');
  await cdp.send('Profiler.setSamplingInterval', { interval: 200 });
  await cdp.send('Profiler.start');
  const result = await work();
  const { profile } = await cdp.send('Profiler.stop');

  const path = join(import.meta.dirname, `out/${name}.cpuprofile`);
  await mkdir(join(path, '..'), { recursive: true });
  await writeFile(path, JSON.stringify(profile));

  const hits = new Map<string, number>();
  for (const { callFrame, hitCount = 0 } of profile.nodes) {
    const label = callFrame.functionName || `(anonymous, line ${callFrame.lineNumber + 1})`;
    if (label !== '(idle)') hits.set(label, (hits.get(label) ?? 0) + hitCount);
  }
  const total = [...hits.values()].reduce((sum, count) => sum + count, 0);
  console.log(`\nSelf time in ${relative('.', path)}, of ${total} samples that were not idle`);
  for (const [label, count] of [...hits].sort((a, b) => b[1] - a[1]).slice(0, TOP)) {
    console.log(`${((100 * count) / total).toFixed(1).padStart(5)}%  ${label.slice(0, 140)}`);
  }
  return result;
}
