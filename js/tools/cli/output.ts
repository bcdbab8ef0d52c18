import type { Report, Result } from './run.js';
import { inert } from './terminal.js';

const WIDTH = 100;
const INDENT = ' '.repeat(9);

const DEVICE_ONLY =
  "With savedBy 'device', a thread is kept only in the browser that it was written in.";

const LABELS: Record<Result['status'], string> = {
  passed: 'passed',
  warning: 'WARNING',
  failed: 'FAILED',
  'not-applicable': 'n/a',
};

export function toJson(report: Report): string {
  // JSON leaves some control characters as they are, and reads their escapes back the same.
  return JSON.stringify(report, null, 2).split('\n').map(inert).join('\n');
}

export function describeResult({ status, title, seen, risk, fix }: Result): string {
  const details = risk ? [`Seen: ${seen}`, `Risk: ${risk}`, `Fix:  ${fix}`] : [seen];
  const hanging = ' '.repeat(risk ? 'Seen: '.length : 0);
  const lines = details.flatMap((detail) => wrap(inert(detail), hanging));
  return [LABELS[status].padEnd(INDENT.length) + title, ...lines].join('\n');
}

export function describeEnd({ checks, options, leftoverThreads, error }: Report): string {
  const lines: string[] = [];
  if (leftoverThreads.length > 0) {
    lines.push('', 'These threads could not be deleted. If the server keeps them, remove them:');
    lines.push(...leftoverThreads.map((id) => `  ${id}`));
  }
  if (error === null) {
    const count = (status: Result['status']): number =>
      checks.filter((check) => check.status === status).length;
    const tally = [
      `${count('passed')} passed`,
      `${count('failed')} failed`,
      `${count('warning')} with a warning`,
      `${count('not-applicable')} not applicable`,
    ];
    lines.push('', `${tally.join(', ')}.`);
  }
  if (options) {
    const fields = Object.entries(options).map(
      ([name, value]) => `${name}: ${typeof value === 'string' ? `'${value}'` : value}`,
    );
    if (options.savedBy === 'device') lines.push(DEVICE_ONLY);
    lines.push(`Use httpBackend({ api, ${fields.join(', ')} })`);
  }
  return lines.join('\n');
}

function wrap(text: string, hanging: string): string[] {
  const room = WIDTH - INDENT.length - hanging.length;
  const lines = text.match(new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S+`, 'g')) ?? [];
  return lines.map((line, index) => INDENT + (index > 0 ? hanging : '') + line);
}
