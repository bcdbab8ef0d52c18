// The example server, sound and with each of its faults. Only its model is a double.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { FAULT_NAMES } from '../../../www/server/faults/switchboard.ts';
import { scriptedModel } from '../../../www/server/models/scripted.ts';
import { startServer } from '../../../www/server/server.ts';
import { startPostgres, startRedis } from '../scale/services.ts';
import {
  assertStatuses,
  CHECK_IDS,
  check,
  SERVER_SAVES,
  SIDE_BY_SIDE,
  skipped,
} from './command.ts';

/** Slower than the demo, so that a busy machine still catches each reply mid-stream. */
const WORD_MS = 120;

const NO_REPLIES = { 'read-back': 'failed', ...skipped(...SERVER_SAVES) };
const NO_APPENDS = { append: 'failed', ...skipped('late-append') };
const DELETES_FIRST = { regenerate: 'failed', ...skipped('regenerate-stop') };
const NO_WRITES = { ...NO_REPLIES, ...NO_APPENDS, ...skipped('parts', 'text', 'paging') };

/** What each fault changes. Every other check must pass. */
const FAULTS = {
  saveLate: { 'read-back': 'warning' },
  replyNotStored: NO_REPLIES,
  staleRead: NO_REPLIES,
  dropOnDisconnect: { disconnect: 'failed' },
  resumeBroken: { resume: 'failed' },
  appendIgnored: NO_APPENDS,
  appendDoubles: { append: 'failed' },
  saveResponseLost: NO_APPENDS,
  deleteFirst: DELETES_FIRST,
  wholesale: DELETES_FIRST,
  partsFlattened: { parts: 'failed' },
  noTombstones: { 'late-append': 'failed' },
  turnIdIgnored: { 'turn-id': 'warning' },
  // These spoil the server's own saves and the client's alike.
  saveFails: NO_WRITES,
  saveIgnored: NO_WRITES,
  stockRoute: { ...skipped(...CHECK_IDS), 'turn-id': 'warning' },
};

/** With these no reply ever arrives, so there is nothing to check. */
const FATAL_FAULTS = {
  unreachable: /connection to .* failed/,
  promptResponseLost: /connection to .* failed/,
  connectionReset: /without saying that the reply was done|terminated/,
  turnLost: /without saying that the reply was done|terminated/,
  bodyEndsEarly: /without saying that the reply was done/,
  silence: /silent for/,
  modelFails: /ended in an error/,
};

async function exampleServer(t, options = {}, faults = {}) {
  const server = await startServer({ model: scriptedModel(WORD_MS), ...options });
  t.after(server.close);
  server.faults.lateMs = 2000;
  server.faults.set(faults);
  return { ...server, api: `${server.url}/api/chat` };
}

function testFindings(newStore) {
  for (const [fault, statuses] of Object.entries(FAULTS)) {
    test(`with ${fault} is faulted on that alone`, async (t) => {
      const report = await check((await exampleServer(t, await newStore(), { [fault]: true })).api);

      assertStatuses(report, statuses);
      if (fault !== 'stockRoute') assert.deepEqual(report.leftoverThreads, []);
    });
  }

  test('passes every check, and is left with no rows', async (t) => {
    const server = await exampleServer(t, await newStore());
    const threads = new Set<string>();
    server.store.onChange = (thread) => threads.add(thread);
    const report = await check(server.api, '--tool-prompt', 'Send an email.');

    assertStatuses(report, { tool: 'passed' });
    assert.deepEqual(report.options, { savedBy: 'both', idempotentTurns: true });
    assert.ok(threads.size > 0);
    for (const thread of threads) {
      const inspection = await fetch(`${server.url}/demo/example/threads/${thread}`);
      assert.deepEqual((await inspection.json()).rows, []);
    }
  });
}

test('every fault of the example server is tried', () => {
  const tried = Object.keys({ ...FAULTS, ...FATAL_FAULTS });
  assert.deepEqual(tried.toSorted(), FAULT_NAMES.toSorted());
});

describe('the example server on SQLite', SIDE_BY_SIDE, () => {
  test('fails when its rows come later than a few seconds after done', async (t) => {
    const server = await exampleServer(t, {}, { saveLate: 1 });
    server.faults.lateMs = 8000;

    const report = await check(server.api);
    assertStatuses(report, { 'read-back': 'failed' });
    assert.match(report.of['read-back'].seen, /not there at done/);
  });

  testFindings(() => ({}));

  for (const [fault, message] of Object.entries(FATAL_FAULTS)) {
    test(`with ${fault} cannot be checked`, async (t) => {
      const { api } = await exampleServer(t, {}, { [fault]: true });
      const report = await check(api, '--timeout', '10');

      assert.deepEqual([report.code, report.checks], [2, []]);
      assert.match(report.error, message);
    });
  }
});

describe('the example server on PostgreSQL and Redis', SIDE_BY_SIDE, () => {
  let [postgres, redis] = [];
  before(async () => {
    postgres = await startPostgres();
    redis = await startRedis();
  });
  after(() => Promise.all([postgres?.stop(), redis?.stop()]));

  testFindings(async () => ({ database: await postgres.createDatabase(), redis: redis.url }));
});
