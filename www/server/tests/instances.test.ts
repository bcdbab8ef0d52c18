// Several instances in one process, on real PostgreSQL and Redis.
// tests/node/scale has real processes.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { connect, query, startPostgres, startRedis } from '../../../tests/node/scale/services.ts';
import { deltasOf, eventually, outcomeOf, reading, row, serve, TURN, textOf } from './support.ts';

/** No checkpoint comes in the time of a test, so whatever arrives has come through Redis. */
const NO_CHECKPOINTS = { checkpointMs: 3_600_000, leaseMs: 3_600_000 };
const QUICK = { checkpointMs: 50, leaseMs: 3_600_000 };

let [postgres, redis] = [];
before(async () => {
  postgres = await startPostgres();
  redis = await startRedis();
});
after(() => Promise.all([postgres?.stop(), redis?.stop()]));

/** Two instances that start together. The first is in the middle of a reply, after its "One". */
async function midReply(t, timing, otherTiming = timing) {
  const shared = { database: await postgres.createDatabase(), redis: redis.url };
  const [owner, other] = await Promise.all(
    [timing, otherTiming].map((each) => serve(t, { ...shared, ...each })),
  );
  const release = owner.gate.hold('One two three four');
  release(1);
  const stream = reading(await owner.request('POST', '', TURN));
  await stream.until('One');
  return { ...shared, owner, other, release, stream };
}

const lastOf = async ({ rows }) => {
  const last = (await rows()).at(-1);
  return [textOf(last), outcomeOf(last)];
};

test('another instance resumes a turn, and replays a repeat of it, through Redis', async (t) => {
  const { other, release, stream } = await midReply(t, NO_CHECKPOINTS);
  const followers = [
    await other.request('GET', '/t/stream'),
    await other.request('POST', '', TURN),
  ];
  const [resumed, repeated] = followers.map(reading);
  await Promise.all([resumed.until('One'), repeated.until('One')]);
  release();
  const whole = await stream.toEnd();
  assert.deepEqual([await resumed.toEnd(), await repeated.toEnd()], [whole, whole]);
  assert.deepEqual(await other.texts(), ['Hi', 'One two three four']);
  assert.equal(other.gate.calls.length, 0);
});

test('a turn that is sent to two instances at once runs once', async (t) => {
  const shared = { database: await postgres.createDatabase(), redis: redis.url };
  const instances = [await serve(t, shared), await serve(t, shared)];
  for (const { gate } of instances) gate.say('Once');
  const streams = await Promise.all([...instances, ...instances].map(({ turn }) => turn()));
  assert.deepEqual(streams.map(deltasOf), ['Once', 'Once', 'Once', 'Once']);
  assert.equal(instances.flatMap(({ gate }) => gate.calls).length, 1);
  assert.deepEqual(await instances[0].texts(), ['Hi', 'Once']);
});

test('a stop reaches the turn through Redis, and is answered once its text is stored', async (t) => {
  const { other, stream } = await midReply(t, NO_CHECKPOINTS);
  await other.request('POST', '/t/stop', { turnId: 'r1' });
  assert.deepEqual(await lastOf(other), ['One', 'stopped']);
  assert.match(await stream.toEnd(), /"abort"/);
});

test('an edit on another instance ends the turn, and stores none of it', async (t) => {
  const { other, stream } = await midReply(t, NO_CHECKPOINTS);
  other.gate.say('Beans');
  await other.turn({ id: 't', messages: [row('u1', 'user', 'Coffee?')], messageId: 'u1' });
  assert.match(await stream.toEnd(), /"abort"/);
  assert.deepEqual(await other.texts(), ['Coffee?', 'Beans']);
});

test('a resumed stream is whole across a restart of Redis', async (t) => {
  t.mock.method(console, 'error', () => {});
  const { other, release, stream } = await midReply(t, QUICK);
  const resumed = reading(await other.request('GET', '/t/stream'));
  await resumed.until('One');
  await redis.halt();
  release(1);
  await resumed.until('two').finally(redis.start);
  release();
  assert.equal(await resumed.toEnd(), await stream.toEnd());
  assert.deepEqual(await lastOf(other), ['One two three four', undefined]);
});

test('Redis carries stops again after its restart', async (t) => {
  t.mock.method(console, 'error', () => {});
  const { other, owner } = await midReply(t, NO_CHECKPOINTS, QUICK);
  await redis.halt();
  await redis.start();
  // A request is lost if it is made before the instance has reconnected.
  const stops = [];
  await eventually(() => {
    stops.push(other.request('POST', '/t/stop', { turnId: 'r1' }));
    return owner.gate.calls[0].abortSignal.aborted;
  }, true);
  await Promise.all(stops);
});

test('a stop reaches the turn while Redis is away', async (t) => {
  t.mock.method(console, 'error', () => {});
  const { other } = await midReply(t, QUICK);
  await redis.halt();
  await other.request('POST', '/t/stop', { turnId: 'r1' }).finally(redis.start);
  assert.deepEqual(await lastOf(other), ['One', 'stopped']);
});

test('an instance that was taken for dead can no longer store or finish its turn', async (t) => {
  const { other, release, stream } = await midReply(t, NO_CHECKPOINTS, { ...QUICK, leaseMs: 200 });
  await eventually(async () => (await other.request('HEAD', '/t/stream')).status, 204);
  release();
  assert.doesNotMatch(await stream.toEnd(), /"finish"/);
  assert.deepEqual(await other.texts(), ['Hi']);
});

test('a reply outlives a restart of PostgreSQL', async (t) => {
  t.mock.method(console, 'error', () => {});
  const { database, other, release, stream } = await midReply(t, QUICK);
  await postgres.halt();
  release();
  await stream.until('four').finally(postgres.start);
  await stream.until('"finish"');
  await eventually(() => lastOf(other), ['One two three four', undefined]);
  assert.deepEqual(await query(database, 'SELECT state FROM turns'), [{ state: 'ended' }]);
});

test('a reply and its followers outlive an outage of PostgreSQL that outlasts the lease', async (t) => {
  t.mock.method(console, 'error', () => {});
  const leaseMs = 5000;
  // The other instance is the first to reach the database again.
  const timings = [1500, 20].map((checkpointMs) => ({ checkpointMs, leaseMs }));
  const { other, release, stream } = await midReply(t, ...timings);
  const resumed = reading(await other.request('GET', '/t/stream'));
  await resumed.until('One');
  await postgres.halt();
  release();
  await stream.until('four');
  const longEnough = Date.now() + 1.5 * leaseMs;
  await eventually(() => Date.now() > longEnough, true).finally(postgres.start);
  await stream.until('"finish"');
  assert.equal(await resumed.toEnd(), await stream.toEnd());
  assert.deepEqual(await lastOf(other), ['One two three four', undefined]);
});

test('a turn that shows life just as it is taken for dead goes on', async (t) => {
  const { database, owner, release, stream } = await midReply(t, NO_CHECKPOINTS);
  const db = await connect(database);
  t.after(() => db.end());
  await db.query('BEGIN; SELECT FROM threads FOR UPDATE');
  await serve(t, { database, ...QUICK, leaseMs: 200 });
  const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
  await eventually(async () => (await query(database, waiting)).length, 1);
  await db.query('UPDATE turns SET alive_at = alive_at + 3600000; COMMIT');
  // This write takes its turn after the one that was waiting.
  await owner.put(TURN.messages[0]);
  release();
  await stream.until('"finish"');
  assert.deepEqual(await lastOf(owner), ['One two three four', undefined]);
});

test('an instance does not start without its database or its Redis, and says which', async (t) => {
  const database = await postgres.createDatabase();
  await assert.rejects(serve(t, { database: `${database}_absent` }), /database cannot be opened/);
  await redis.halt();
  const started = serve(t, { redis: redis.url }).finally(redis.start);
  await assert.rejects(started, /Redis cannot be reached: .*ECONNREFUSED/);
});
