import type { Case } from './case.ts';
import { streaming } from './streaming.ts';

const DELTAS = { deltas: 20_000, history: 0 };
const BURSTS = { ...DELTAS, perChunk: 200 };

export const CASES: Record<string, Case> = {
  deltas: streaming('deltas', '20,000 deltas, one to a chunk', DELTAS),
  'deltas-10k': streaming('deltas-10k', 'The same, after 10,000 messages', {
    ...DELTAS,
    history: 10_000,
  }),
  bursts: streaming('bursts', '20,000 deltas, in bursts of 200', BURSTS),
  'bursts-10k': streaming('bursts-10k', 'The same, after 10,000 messages', {
    ...BURSTS,
    history: 10_000,
  }),
  'bursts-long': streaming(
    'bursts-long',
    '200,000 deltas, in bursts of 200',
    { ...BURSTS, deltas: 200_000 },
    { clients: ['floor', 'replykeep'] },
  ),
  'deltas-1k': streaming(
    'deltas-1k',
    '2,000 deltas, after 1,000 messages',
    { deltas: 2_000, history: 1_000 },
    { peerLimitMs: 30_000 },
  ),
  paced: streaming('paced', '300 deltas, at 100 a second', { deltas: 300, gapMs: 10, history: 0 }),
};
