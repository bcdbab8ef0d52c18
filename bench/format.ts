export function amount(value: number): string {
  return value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 1 : 0 });
}

export function times(ratio: number): string {
  return `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
}

/** A Markdown table, whose first row is its head. */
export function table(rows: string[][]): string {
  const [head = [], ...body] = rows;
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  return [line(head), `|${'---|'.repeat(head.length)}`, ...body.map(line)].join('\n');
}

/** The same for a terminal, in columns. */
export function columns(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((it) => it[column]?.length ?? 0));
  const line = (cells: string[]): string => cells.map((it, n) => it.padEnd(width(n))).join('  ');
  return rows.map((cells) => line(cells).trimEnd()).join('\n');
}
