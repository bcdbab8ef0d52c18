import type { Figure } from './cases/case.ts';
import { type ClientName, LABELS } from './clients.ts';
import { amount } from './format.ts';
import type { Plan, Results } from './results.ts';
import { TARGETS } from './targets.ts';

/** Rows of the results, named for when a user meets them. Those with a unit are in the README. */
const COSTS: [row: string, title: string, unit?: string][] = [
  ['size', 'The download, gzipped', 'kB'],
  ['start', 'Time to start'],
  ['paced', 'CPU for a reply of 300 deltas, at 100 a second', 'ms'],
  ['deltas-1k', 'CPU for a fast reply, after 1,000 messages', 'ms'],
  ['task-open', 'The longest pause while taking in 10,000 messages', 'ms'],
  ['reopen-whole', 'Time to reopen all 10,000 from the device'],
  ['memory-1000', 'Memory after 1,000 turns'],
];
const RIVALS: ClientName[] = ['ai-sdk', 'tanstack', 'tanstack-idb'];

export function figureText({ value, isCutShort }: Figure, unit: string): string {
  return `${isCutShort ? 'over ' : ''}${amount(value)} ${unit}`.trim();
}

export function figureRows(results: Results, { cases, clients }: Omit<Plan, 'rounds'>): string[][] {
  const rows = cases.flatMap(([name, { rows }]) =>
    Object.entries(rows).map(([row, { title, unit }]) => {
      const figures = clients.map((client) => results.median(row, client));
      return [`\`${name}\``, title, ...figures.map((it) => (it ? figureText(it, unit) : ''))];
    }),
  );
  return [['Case', 'Measure', ...clients.map((client) => LABELS[client])], ...rows];
}

export function headlineRows(results: Results): string[][] {
  const clients: ClientName[] = ['replykeep', ...RIVALS];
  const rows = COSTS.flatMap(([row, title, unit]) => {
    const figures = clients.map((client) => results.median(row, client));
    return unit ? [[title, ...figures.map((it) => (it ? figureText(it, unit) : ''))]] : [];
  });
  return [['Cost', ...clients.map((client) => LABELS[client])], ...rows];
}

/** In words, since a bare ratio can be read either way. */
function comparison(own?: Figure, other?: Figure): string {
  if (!own || !other) return '';
  const ratio = own.value / other.value;
  const percent = Math.round(Math.abs(ratio - 1) * 100);
  // A peer that was stopped would have taken longer still.
  const bound = other.isCutShort ? (ratio < 1 ? 'At least ' : 'At most ') : '';
  if (ratio >= 2) return `${bound}${amount(ratio)} times as much`;
  return `${bound}${percent}% ${ratio < 1 ? 'less' : 'more'}`;
}

export function costRows(results: Results): string[][] {
  const rows = COSTS.map(([row, title]) => {
    const own = results.median(row, 'replykeep');
    return [title, ...RIVALS.map((rival) => comparison(own, results.median(row, rival)))];
  });
  return [['Cost', ...RIVALS.map((rival) => `Against ${LABELS[rival]}`)], ...rows];
}

export function targetRows(results: Results): string[][] {
  const rows = TARGETS.flatMap(({ title, goal, judge }) => {
    const finding = judge(results);
    return finding ? [[title, goal, finding.measured, finding.isMet ? 'Met' : '**Missed**']] : [];
  });
  return [['Measure', 'Target', 'Measured', 'Result'], ...rows];
}
