import { readFile, writeFile } from 'node:fs/promises';
import { cpus, machine, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { chart } from './chart.ts';
import { table } from './format.ts';
import { costRows, figureRows, headlineRows } from './report.ts';
import type { Plan, Results } from './results.ts';

const PAGE = 'docs/performance.md';
const PACKAGES = [
  'ai',
  '@ai-sdk/react',
  'resumable-stream',
  '@tanstack/ai',
  '@tanstack/ai-client',
  '@tanstack/ai-react',
  '@ag-ui/client',
  'react',
];

const inCheckout = (path: string): string => join(import.meta.dirname, '..', path);

/** Replaces what stands between `<!-- bench:NAME -->` and the next `<!-- /bench -->`. */
async function rewrite(path: string, sections: Record<string, string>): Promise<void> {
  let text = await readFile(inCheckout(path), 'utf8');
  for (const [name, content] of Object.entries(sections)) {
    const section = new RegExp(`(?<=<!-- bench:${name} -->).*?(?=<!-- /bench -->)`, 's');
    if (!section.test(text)) throw new Error(`${path} has no section 'bench:${name}'.`);
    text = text.replace(section, () => `\n\n${content}\n\n`);
  }
  await writeFile(inCheckout(path), text);
  console.error(`Rewrote ${Object.keys(sections).join(', ')} in ${path}`);
}

async function conditions(chromium: string, rounds: number): Promise<string> {
  const lock = JSON.parse(await readFile(inCheckout('bench/package-lock.json'), 'utf8'));
  const versionOf = (name: string) =>
    `\`${name}\` ${lock.packages[`node_modules/${name}`].version}`;
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return table([
    ['Of this run', ''],
    ['Date', new Date().toISOString().slice(0, 10)],
    ['Rounds', String(rounds)],
    [
      'Hardware',
      `${cpus().length} cores of ${cpus()[0]?.model}, ${memory}, ${type()} ${machine()}`,
    ],
    ['Programs', `Chromium ${chromium}, headless; Node ${process.versions.node}`],
    ['Packages', PACKAGES.map(versionOf).join(', ')],
  ]);
}

export async function publishFigures(results: Results, plan: Plan, chromium: string) {
  await writeFile(inCheckout('docs/performance.svg'), chart(results));
  await rewrite(PAGE, {
    costs: table(costRows(results)),
    figures: table(figureRows(results, plan)),
    conditions: await conditions(chromium, plan.rounds),
  });
  await rewrite('README.md', { headline: table(headlineRows(results)) });
}

export async function publishFailures(rows: string[][]): Promise<void> {
  await rewrite(PAGE, { failures: table(rows) });
}
