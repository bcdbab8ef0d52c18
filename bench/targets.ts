import { FILE_KB } from './cases/attachment.ts';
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

function againstStoringPeer(title: string, row: string, limit: number): Target {
  return {
    title,
    goal: `${limit}× ${LABELS['tanstack-idb']}`,
    judge: (it) => ratioAtMost(limit, ours(it, row), it.median(row, 'tanstack-idb')?.value),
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

export const TARGETS: Target[] = [
  againstFloor('20,000 deltas, one to a chunk', 'deltas', 1.5),
  againstFloor('One to a chunk, after 10,000 messages', 'deltas-10k', 1.5),
  againstFloor('One to a chunk, as soon as those have loaded', 'deltas-eager', 1.5),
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
  againstItself('A reply ten times as long', 'bursts-long', 'bursts', 12, 'the CPU'),
  againstItself(
    'Opening 10,000 messages from the device',
    'reopen-10000',
    'reopen-100',
    2,
    '100 messages',
  ),
  againstStoringPeer('Reopening until all 10,000 are in the snapshot', 'reopen-whole', 2),
  againstStoringPeer('Longest task while reopening 10,000 messages', 'reopen-task', 2),
  againstStoringPeer('Longest task while taking in 10,000 messages', 'task-open', 2),
  againstFloor('Longest task with a 20 MB file (an aim)', 'attachment-task', 1),
  {
    title: 'WASM memory after a 20 MB file',
    goal: 'Too small to have held it',
    judge(results) {
      const size = ours(results, 'attachment-wasm');
      return size ? { measured: `${amount(size)} kB`, isMet: size < FILE_KB } : undefined;
    },
  },
  // The goal is the same cost, and this is the margin for noise.
  againstItself('A second tab, after 10,000 messages', 'tab-10000', 'tab-20', 1.2, '20 messages'),
  {
    title: 'A tab that does not show the thread',
    goal: 'Loads none of it',
    judge(results) {
      const loaded = ours(results, 'tab-loaded');
      if (loaded === undefined) return undefined;
      return { measured: `${amount(loaded)} messages`, isMet: loaded === 0 };
    },
  },
  againstItself(
    'A return to the tab, with 2,000 threads',
    'return-2000',
    'return-200',
    2,
    '200 threads',
  ),
  againstItself('Ten times the rows in a page', 'rows-20000', 'rows-2000', 12, 'the CPU'),
  againstItself(
    'Ten times the messages, with an early reply unsaved',
    'unsaved-10000',
    'unsaved-1000',
    12,
    'the CPU',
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
    goal: '230,000 bytes',
    judge(results) {
      const size = ours(results, 'size');
      return size ? { measured: `${amount(size * 1000)} bytes`, isMet: size <= 230 } : undefined;
    },
  },
];
