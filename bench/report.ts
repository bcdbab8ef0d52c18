import type { Figure } from './cases/case.ts';
import { LABELS } from './clients.ts';
import { amount } from './format.ts';
import type { Plan, Results } from './results.ts';
import { TARGETS } from './targets.ts';

export function figureText({ value, isCutShort }: Figure, unit: string): string {
  return `${isCutShort ? 'over ' : ''}${amount(value)} ${unit}`.trim();
}

export function figureRows(results: Results, { cases, clients }: Plan): string[][] {
  const rows = cases.flatMap(([name, { rows }]) =>
    Object.entries(rows).map(([row, { title, unit }]) => {
      const figures = clients.map((client) => results.median(row, client));
      return [`\`${name}\``, title, ...figures.map((it) => (it ? figureText(it, unit) : ''))];
    }),
  );
  return [['Case', 'Measure', ...clients.map((client) => LABELS[client])], ...rows];
}

export function targetRows(results: Results): string[][] {
  const rows = TARGETS.flatMap(({ title, goal, judge }) => {
    const finding = judge(results);
    return finding ? [[title, goal, finding.measured, finding.isMet ? 'Met' : '**Missed**']] : [];
  });
  return [['Measure', 'Target', 'Measured', 'Result'], ...rows];
}
