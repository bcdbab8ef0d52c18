import type { Figure } from './cases/case.ts';
import { CASES } from './cases/index.ts';
import { CLIENTS, LABELS } from './clients.ts';
import { amount } from './format.ts';
import type { Plan, Results } from './results.ts';
import { TARGETS } from './targets.ts';

const HEADLINE = ['deltas', 'deltas-10k', 'paced', 'size'];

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
  const cases = Object.entries(CASES).filter(([name]) => HEADLINE.includes(name));
  return figureRows(results, { cases, clients: CLIENTS }).map(([, ...cells]) => cells);
}

export function targetRows(results: Results): string[][] {
  const rows = TARGETS.flatMap(({ title, goal, judge }) => {
    const finding = judge(results);
    return finding ? [[title, goal, finding.measured, finding.isMet ? 'Met' : '**Missed**']] : [];
  });
  return [['Measure', 'Target', 'Measured', 'Result'], ...rows];
}
