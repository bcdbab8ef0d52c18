import { REPLY_KB } from './cases/journal.ts';
import { LABELS, PEERS } from './clients.ts';
import { amount, times } from './format.ts';
import type { Results } from './results.ts';

interface Finding {
  measured: string;
  isMet: boolean;
}

export interface Target {
  title: string;
  goal: string;
  /** Gives nothing if the run lacks a figure that it needs. */
  judge(results: Results): Finding | undefined;
}

const ours = (results: Results, row: string) => results.median(row, 'replykeep')?.value;

function ratioAtMost(limit: number, value?: number, base?: number): Finding | undefined {
  if (value === undefined || base === undefined) return undefined;
  return { measured: times(value / base), isMet: value / base <= limit };
}

function againstFloor(title: string, row: string, limit: number): Target {
  return {
    title,
    goal: `${limit}× the floor`,
    judge: (it) => ratioAtMost(limit, ours(it, row), it.median(row, 'floor')?.value),
  };
}

function againstItself(
  title: string,
  row: string,
  base: string,
  limit: number,
  of: string,
): Target {
  return {
    title,
    goal: `${limit}× ${of}`,
    judge: (it) => ratioAtMost(limit, ours(it, row), ours(it, base)),
  };
}

/** Our share of a peer's CPU time, where that share is greatest. */
function againstPeers(results: Results, rows: string[]): Finding | undefined {
  const shares = rows.flatMap((row) =>
    PEERS.flatMap((peer) => {
      const [own, other] = [ours(results, row), results.median(row, peer)];
      return own && other ? [{ row, peer, share: own / other.value }] : [];
    }),
  );
  const [worst] = shares.sort((a, b) => b.share - a.share);
  if (!worst) return undefined;
  const where = rows.length > 1 ? `, in \`${worst.row}\`` : '';
  return {
    measured: `${times(worst.share)} ${LABELS[worst.peer]}${where}`,
    isMet: worst.share < 1,
  };
}

function journalShare(title: string, row: string): Target {
  return { title, goal: '4× the reply', judge: (it) => ratioAtMost(4, ours(it, row), REPLY_KB) };
}

export const TARGETS: Target[] = [
  againstFloor('20,000 deltas, one to a chunk', 'deltas', 1.5),
  againstFloor('One to a chunk, after 10,000 messages', 'deltas-10k', 1.5),
  againstFloor('20,000 deltas, in bursts of 200', 'bursts', 2),
  againstFloor('In bursts, after 10,000 messages', 'bursts-10k', 2),
  againstFloor('In bursts, as AG-UI', 'bursts-ag-ui', 2),
  againstFloor('In bursts, as OpenAI Chat Completions', 'bursts-openai-chat', 2),
  againstFloor('In bursts, as OpenAI Responses', 'bursts-openai-responses', 2),
  againstFloor('In bursts, as Anthropic Messages', 'bursts-anthropic', 2),
  {
    title: 'Against each peer, in the closest case',
    goal: 'Faster',
    judge: (it) =>
      againstPeers(it, ['deltas', 'deltas-10k', 'bursts', 'bursts-10k', 'deltas-1k', 'paced']),
  },
  {
    title: 'Against TanStack + IndexedDB, after 1,000 messages',
    goal: '30× faster',
    judge(results) {
      const [own, peer] = [ours(results, 'deltas-1k'), results.median('deltas-1k', 'tanstack-idb')];
      if (!own || !peer) return undefined;
      const measured = `${peer.isCutShort ? 'Over ' : ''}${times(peer.value / own)} faster`;
      return { measured, isMet: peer.value / own >= 30 };
    },
  },
  {
    title: 'At 100 deltas a second, against the cheapest peer',
    goal: 'No more CPU',
    judge: (it) => againstPeers(it, ['paced']),
  },
  journalShare('Bytes journaled for a 100 kB reply', 'journal'),
  journalShare('Bytes journaled, at 20 deltas to a write', 'journal-paced'),
  againstItself('A reply ten times as long', 'bursts-long', 'bursts', 12, 'the CPU'),
  againstItself(
    'Opening 10,000 messages from the device',
    'reopen-10000',
    'reopen-100',
    2,
    '100 messages',
  ),
  againstItself('Memory at turn 1,000', 'memory-1000', 'memory-100', 1.1, 'turn 100'),
  {
    title: 'An idle, settled client',
    goal: 'No timers or requests',
    judge(results) {
      const [timers, requests] = [ours(results, 'timers'), ours(results, 'requests')];
      if (timers === undefined || requests === undefined) return undefined;
      return {
        measured: `Timers: ${timers}, requests: ${requests}`,
        isMet: timers + requests === 0,
      };
    },
  },
  {
    title: 'WASM and core JS, gzipped',
    goal: '230 kB',
    judge(results) {
      const size = ours(results, 'size');
      return size ? { measured: `${amount(size)} kB`, isMet: size <= 230 } : undefined;
    },
  },
];
