import { CASES } from './cases/index.ts';
import { CLIENTS, type ClientName, LABELS } from './clients.ts';
import { figureText } from './report.ts';
import type { Results } from './results.ts';

const PANELS = ['deltas', 'deltas-10k', 'bursts', 'bursts-10k', 'deltas-1k', 'paced'];
const [WIDTH, LABEL, BAR, LINE] = [440, 160, 170, 20];
const HEIGHT = (CLIENTS.length + 2) * LINE;
const COLOURS: Partial<Record<ClientName, string>> = { replykeep: '#0969da', floor: '#57606a' };

const text = (x: number, y: number, words: string, more = ''): string =>
  `<text x="${x}" y="${y}"${more}>${words}</text>`;

/** Each panel has a linear scale of its own. A client that was stopped has a pale bar. */
function panel(results: Results, name: string, index: number): string {
  const bars = CLIENTS.flatMap((client) => {
    const figure = results.median(name, client);
    return figure ? [{ client, figure }] : [];
  });
  const longest = Math.max(...bars.map(({ figure }) => figure.value));
  const lines = bars.flatMap(({ client, figure }, n) => {
    const [y, width] = [(n + 1.5) * LINE, Math.ceil((BAR * figure.value) / longest)];
    const fill = figure.isCutShort ? '#d8dee4' : (COLOURS[client] ?? '#afb8c1');
    return [
      text(LABEL - 8, y + 12, LABELS[client], ' text-anchor="end"'),
      `<rect x="${LABEL}" y="${y}" width="${width}" height="15" fill="${fill}"/>`,
      text(LABEL + width + 6, y + 12, figureText(figure, 'ms')),
    ];
  });
  const title = text(12, LINE, CASES[name]?.rows[name]?.title ?? name, ' font-weight="600"');
  const at = `${(index % 2) * WIDTH} ${(index >> 1) * HEIGHT}`;
  return [`<g transform="translate(${at})">`, title, ...lines, '</g>'].join('\n');
}

export function chart(results: Results): string {
  const [width, height] = [2 * WIDTH, Math.ceil(PANELS.length / 2) * HEIGHT];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}"`,
    '  role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">',
    '<title>Main-thread CPU time of one turn, by client. Shorter is better.</title>',
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...PANELS.map((name, index) => panel(results, name, index)),
    '</svg>\n',
  ].join('\n');
}
