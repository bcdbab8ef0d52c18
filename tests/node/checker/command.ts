import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import manifest from '../../../package.json' with { type: 'json' };

const MAIN = resolve(import.meta.dirname, '../../..', manifest.bin.replykeep);

/** Runs spend most of their time waiting for rows, so several go side by side. */
export const SIDE_BY_SIDE = { concurrency: 6 };

export const CHECK_IDS = [
  'read-back',
  'disconnect',
  'resume',
  'append',
  'regenerate',
  'regenerate-text',
  'regenerate-stop',
  'parts',
  'late-append',
  'tool',
  'text',
  'paging',
  'edit',
  'turn-id',
];

/** Starts the built command. */
export function start(...args: string[]) {
  const child = spawn(process.execPath, [MAIN, ...args], { stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { child, ended: ended.then(([stdout, stderr, [code]]) => ({ stdout, stderr, code })) };
}

export const replykeep = (...args: string[]) => start(...args).ended;

/** Gives the JSON report, with the exit code and each check's result by its id. */
export async function check(url: string, ...flags: string[]) {
  const { stdout, stderr, code } = await replykeep('check', url, '--json', ...flags);
  const report = JSON.parse(stdout);
  const of = Object.fromEntries(report.checks.map((result) => [result.id, result]));
  return { ...report, code, of, stdout, stderr };
}

/** Asserts the status of every check: those in `others`, and `rest` for the rest. `tool` needs a flag. */
export function assertStatuses(report, others: Record<string, string> = {}, rest = 'passed') {
  const named = { tool: 'not-applicable', ...others };
  const wanted = CHECK_IDS.map((id) => [id, named[id] ?? rest]);
  const found = report.checks.map(({ id, status }) => [id, status]);
  assert.deepEqual(found, wanted, report.stdout);
  assert.equal(report.code, wanted.some(([, status]) => status === 'failed') ? 1 : 0);
  for (const { status, seen, risk, fix } of report.checks) {
    assert.ok(seen);
    assert.equal(Boolean(risk && fix), status === 'failed' || status === 'warning');
  }
}

export const skipped = (...ids: string[]) =>
  Object.fromEntries(ids.map((id) => [id, 'not-applicable']));

/** The checks of a store that must catch a reply in mid-stream. */
export const MID_STREAM = ['disconnect', 'regenerate', 'regenerate-stop'];

/** The checks of what a server stores by itself, beyond an ordinary reply. */
export const SERVER_SAVES = [...MID_STREAM, 'regenerate-text', 'edit'];
