import { fileURLToPath } from 'node:url';
import { startBalancer } from './balancer.ts';
import { startModel } from './model.ts';
import { connect, startPostgres, startProcess, startRedis } from './services.ts';

const INSTANCE = fileURLToPath(new URL('../../../www/server/instance.ts', import.meta.url));
const ADDRESS = /is at (\S+)\/api\/chat/;

/** PostgreSQL, Redis, a model and a balancer, which end with the test. It has no instances yet. */
export async function startCluster(t) {
  const running = new AsyncDisposableStack();
  t.after(() => running.disposeAsync());
  const untilTheEnd = (service) => running.adopt(service, () => service.stop());
  const addresses = new Map();
  const postgres = untilTheEnd(await startPostgres());
  const db = running.adopt(await connect(postgres.url), (client) => client.end());
  const redis = untilTheEnd(await startRedis());
  const model = untilTheEnd(await startModel());
  const balancer = untilTheEnd(await startBalancer(addresses));

  /** A process of the example server, started as docs/servers.md says, with its default timing. */
  async function startInstance(name) {
    const env = {
      DATABASE_URL: postgres.url,
      REDIS_URL: redis.url,
      MODEL_URL: `${model.url}/${name}`,
      MODEL_NAME: 'double',
    };
    const child = await startProcess(process.execPath, [INSTANCE, '--port', '0'], ADDRESS, { env });
    running.defer(async () => {
      await child.end();
      if (!t.passed) t.diagnostic(`The ${name} instance said: ${child.output().slice(0, 4000)}`);
    });
    addresses.set(name, child.output().match(ADDRESS)[1]);
    return {
      name,
      async kill() {
        await child.end('SIGKILL');
        addresses.delete(name);
      },
    };
  }

  /** Every row in PostgreSQL by thread, read past the server. */
  async function storedRows() {
    const sql = 'SELECT thread, json FROM messages WHERE json IS NOT NULL ORDER BY position';
    const threads = Map.groupBy((await db.query(sql)).rows, ({ thread }) => thread);
    return (thread) => (threads.get(thread) ?? []).map(({ json }) => JSON.parse(json));
  }

  const turnsWhere = async (condition) =>
    (await db.query(`SELECT thread, key FROM turns WHERE ${condition}`)).rows;

  /** Keeps these threads from their next checkpoints, as a slow database would, during `work`. */
  async function delayingCheckpoints(threads, work) {
    await db.query('BEGIN');
    await db.query('SELECT FROM turns WHERE thread = ANY($1) FOR UPDATE', [threads]);
    await work().finally(() => db.query('ROLLBACK'));
  }

  return {
    redis,
    model,
    balancer,
    startInstance,
    storedRows,
    delayingCheckpoints,
    unendedTurns: () => turnsWhere("state <> 'ended'"),
    turnsWithoutText: () =>
      turnsWhere("key NOT IN (SELECT turn FROM checkpoints WHERE json LIKE '%text-delta%')"),
  };
}
