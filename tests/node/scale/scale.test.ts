// Two processes of the example server on real PostgreSQL and Redis, and the built package as its
// clients. Only the model is a double.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { outcomeOf } from '../../../www/server/chat/rows.ts';
import { audit } from './audit.ts';
import { startCluster } from './cluster.ts';
import { User } from './user.ts';

const USERS = 200;
/** So many send their prompt just as the instance is killed. The rest are mid-reply by then. */
const LATECOMERS = 30;
const SAVED_BY = ['server', 'both'];
const PATIENCE_MS = 120_000;

/** Waits until `pending` gives an empty list. */
async function untilNone(what, pending) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    const left = await pending();
    if (left.length === 0) return;
    if (Date.now() < deadline) continue;
    assert.fail(`There are still ${left.length} ${what}, such as ${JSON.stringify(left[0])}`);
  }
}

test(`${USERS} clients lose nothing to a killed instance or a restart of Redis`, async (t) => {
  const { redis, model, balancer, ...cluster } = await startCluster(t);
  const [doomed, survivor] = await Promise.all(['first', 'second'].map(cluster.startInstance));
  const users = Array.from({ length: USERS }, (_, index) => {
    // In pairs, or the balancer could give each instance one kind.
    const user = new User(`user-${index}`, balancer.url, SAVED_BY[Math.floor(index / 2) % 2]);
    t.after(() => user.client.dispose());
    return user;
  });
  await untilNone('threads that are loading', () =>
    users.filter(({ chat }) => chat.getSnapshot().loading),
  );
  const named = Object.fromEntries(users.map((user) => [user.name, user]));
  const instanceOf = (user) => model.callFor(user.turn.prompt)?.instance;

  /** Waits until each of these users has received text that the model has not said yet. */
  function untilRepliesGrow(users) {
    const saidSoFar = users.map(({ turn }) => model.callFor(turn.prompt)?.said.length ?? 0);
    return untilNone('replies that do not grow', () =>
      users.filter(({ turn }, index) => turn.received.length <= saidSoFar[index]),
    );
  }

  /** Lets the round end, audits every thread, and gives each user's last outcome. */
  async function finishRound(name) {
    model.letRepliesEnd();
    await untilNone('turns that the server has not ended', cluster.unendedTurns);
    await untilNone('clients at work', () => users.filter((user) => !user.isAtRest()));
    const rowsOf = await cluster.storedRows();
    const outcomes = new Map(users.map((user) => [user, audit(user, rowsOf(user.name), model)]));
    const tally = Map.groupBy(outcomes.values(), String);
    t.diagnostic(`${name}: ${[...tally].map(([how, all]) => `${all.length} ${how}`).join(', ')}`);
    model.keepTalking();
    return { outcomes, rowsOf };
  }

  async function killAnInstance() {
    const [latecomers, others] = [users.slice(0, LATECOMERS), users.slice(LATECOMERS)];
    for (const user of others) user.send('The kill');
    await untilRepliesGrow(others);
    await untilNone('turns with no text in a checkpoint', cluster.turnsWithoutText);
    const struck = others.filter((user) => instanceOf(user) === doomed.name);
    const spared = others.filter((user) => !struck.includes(user));
    assert.ok(Math.min(struck.length, spared.length) >= USERS / 4, 'The load is not balanced');

    // Others get ahead of their checkpoints by chance. One of each kind is sure to.
    const ahead = SAVED_BY.map((kind) => struck.find(({ savedBy }) => savedBy === kind));
    await cluster.delayingCheckpoints(
      ahead.map(({ name }) => name),
      async () => {
        await untilRepliesGrow(ahead);
        for (const user of latecomers) user.send('The kill');
        await untilNone('unsent prompts', () => (latecomers.some(instanceOf) ? [] : latecomers));
        await doomed.kill();
      },
    );
    await untilRepliesGrow(spared);

    const { outcomes, rowsOf } = await finishRound('The kill');
    for (const user of users.filter((user) => instanceOf(user) === survivor.name)) {
      assert.equal(outcomes.get(user), 'whole', user.name);
    }
    for (const user of struck) {
      assert.match(outcomes.get(user), /^interrupted and/, user.name);
      // Under `'server'`, only the surviving instance can have written this.
      const row = rowsOf(user.name).at(-1);
      assert.equal(outcomeOf(row), 'interrupted', `${user.name} has no checkpointed text stored`);
    }
    assert.deepEqual(
      ahead.map((user) => outcomes.get(user)),
      ['interrupted and unsaved', 'interrupted and confirmed'],
    );
  }

  async function restartRedis() {
    await cluster.startInstance('third');
    for (const user of users) user.send('The restart');
    await untilRepliesGrow(users);

    // Only a client on another instance than its turn depends on Redis.
    const relayed = () =>
      balancer.openStreams().filter(({ instance, user }) => instance !== instanceOf(named[user]));
    for (const user of users) balancer.cutOff(user.name, instanceOf(user));
    await untilNone('clients that have not resumed on the other instance', () => {
      const resumed = new Set(relayed().map(({ user }) => user));
      return users.filter(({ name }) => !resumed.has(name));
    });
    const struck = relayed();
    const unrelayed = async () => {
      const keys = new Set(await redis.keys());
      return (await cluster.unendedTurns()).filter(({ key }) => !keys.has(`replykeep:turn:${key}`));
    };
    await untilNone('turns that are not in Redis', unrelayed);

    await redis.halt();
    await untilRepliesGrow(users);
    await redis.start();
    await untilNone('turns that are not back in Redis', unrelayed);
    await untilRepliesGrow(users);
    const open = new Set(relayed());
    assert.equal(struck.filter((stream) => open.has(stream)).length, USERS, 'A stream broke');

    const { outcomes } = await finishRound('The restart');
    for (const user of users) assert.equal(outcomes.get(user), 'whole', user.name);
  }

  await killAnInstance();
  await restartRedis();
});
