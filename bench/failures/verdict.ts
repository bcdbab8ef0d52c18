import type { Scenario } from './scenarios.ts';

type Share = 'all' | 'some' | 'none' | 'doubled';

export interface Outcome {
  screen: string;
  store: string;
  isTold: boolean;
  wasToldBefore: boolean;
}

const KEPT = { all: 'Kept', some: 'Partly kept', none: 'Lost', doubled: 'Doubled' };
const STORED = {
  all: 'stored',
  some: 'partly stored',
  none: 'not stored',
  doubled: 'stored twice',
};

function shareOf(wanted: string[], text: string): Share {
  // A reply's words quote its prompt, after a bracket.
  const count = (word: string): number => text.split(word).length - text.split(`[${word}`).length;
  const counts = wanted.map(count);
  if (counts.some((it) => it > 1)) return 'doubled';
  if (counts.every(Boolean)) return 'all';
  return counts.some(Boolean) ? 'some' : 'none';
}

export const ALL_WELL = '✓';

/** A cell of the table. It is bold where something is amiss and the user was never told. */
export function verdict({ wanted, needsTelling }: Scenario, outcome: Outcome): string {
  const [kept, stored] = [shareOf(wanted, outcome.screen), shareOf(wanted, outcome.store)];
  if (kept === 'all' && stored === 'all' && !needsTelling) return ALL_WELL;
  const facts = `${KEPT[kept]}, ${STORED[stored]}`;
  if (outcome.isTold) return `${facts}, told`;
  return outcome.wasToldBefore ? `${facts}, told until the reload` : `**${facts}, not told**`;
}
