import type { ClientName } from '../clients.ts';
import type { Dialect } from '../page/client.ts';
import { attachment } from './attachment.ts';
import type { Case } from './case.ts';
import { eager } from './eager.ts';
import { idle } from './idle.ts';
import { journal } from './journal.ts';
import { memory } from './memory.ts';
import { reopen } from './reopen.ts';
import { returning } from './return.ts';
import { rows } from './rows.ts';
import { size } from './size.ts';
import { start } from './start.ts';
import { streaming } from './streaming.ts';
import { tabs } from './tabs.ts';
import { tasks } from './tasks.ts';
import { unsaved } from './unsaved.ts';

const DELTAS = { deltas: 20_000, history: 0 };
const BURSTS = { ...DELTAS, perChunk: 200 };

/** `bursts` itself has the AI SDK's format, and each peer in its own. */
function burstsIn(
  dialect: Dialect,
  format: string,
  peers: ClientName[] = [],
): Record<string, Case> {
  const [name, title] = [`bursts-${dialect}`, `20,000 deltas in bursts, as ${format}`];
  const clients: ClientName[] = ['floor', 'replykeep', ...peers];
  return {
    [name]: { ...streaming(name, title, { ...BURSTS, dialect }, { clients }), maxRounds: 5 },
  };
}

export const CASES: Record<string, Case> = {
  deltas: streaming('deltas', '20,000 deltas, one to a chunk', DELTAS),
  'deltas-10k': streaming('deltas-10k', '20,000 deltas, one to a chunk, after 10,000 messages', {
    ...DELTAS,
    history: 10_000,
  }),
  'deltas-eager': eager,
  bursts: streaming('bursts', '20,000 deltas, in bursts of 200', BURSTS),
  'bursts-10k': streaming('bursts-10k', '20,000 deltas, in bursts of 200, after 10,000 messages', {
    ...BURSTS,
    history: 10_000,
  }),
  'bursts-long': streaming(
    'bursts-long',
    '200,000 deltas, in bursts of 200',
    { ...BURSTS, deltas: 200_000 },
    { clients: ['floor', 'replykeep'] },
  ),
  ...burstsIn('ag-ui', 'AG-UI', ['tanstack', 'tanstack-idb', 'ag-ui']),
  ...burstsIn('openai-chat', 'OpenAI Chat Completions'),
  ...burstsIn('openai-responses', 'OpenAI Responses'),
  ...burstsIn('anthropic', 'Anthropic Messages'),
  'deltas-1k': streaming(
    'deltas-1k',
    '2,000 deltas, after 1,000 messages',
    { deltas: 2_000, history: 1_000 },
    { peerLimitMs: 30_000 },
  ),
  paced: streaming('paced', '300 deltas, at 100 a second', { deltas: 300, gap: 10, history: 0 }),
  journal,
  reopen,
  memory,
  idle,
  size,
  start,
  tasks,
  attachment,
  tabs,
  return: returning,
  rows,
  unsaved,
};
