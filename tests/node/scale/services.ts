// Real PostgreSQL and Redis for tests, each on loopback in a temporary folder. The programs come
// from PATH: see `need_postgres` and `need_redis` in scripts/lib.

import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const fromServer = createRequire(new URL('../../../www/package.json', import.meta.url));
const [pg, redis] = [fromServer('pg'), fromServer('redis')];

/** Starts a program, and resolves once its output matches `ready`. It ends with this process. */
export async function startProcess(program, args, ready, { lastSignal = 'SIGKILL', ...options }) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const abandon = () => child.kill(lastSignal);
  process.once('exit', abandon);
  const closed = new Promise((resolve) => child.once('close', resolve));
  closed.then(() => process.off('exit', abandon));
  let output = '';
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        output += text;
        if (ready.test(output)) resolve();
      });
    }
    child.once('error', reject);
    closed.then(() => reject(new Error(`${program} ended before it was ready:\n${output}`)));
  });
  return {
    output: () => output,
    signal: (name) => child.kill(name),
    /** Resolves with the exit code. */
    end(signal = lastSignal) {
      child.kill(signal);
      return closed;
    },
  };
}

/** Below the ports that the system gives to connections, so it stays free during a restart. */
async function freePort() {
  const probe = createServer().listen(randomInt(20_000, 30_000), '127.0.0.1');
  try {
    await once(probe, 'listening');
  } catch (error) {
    if (error.code !== 'EADDRINUSE') throw error;
    return freePort();
  }
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** `halt` and `start` make an outage. `stop` is for good. */
async function startService(folder, launch) {
  let running = await launch();
  return {
    halt: () => running.end(),
    async start() {
      running = await launch();
    },
    async stop() {
      await running.end();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  if (process.getuid() !== 0) return {};
  const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: idOf('-u'), gid: idOf('-g') };
}

/** `url` is that of an empty database, and `createDatabase` gives the URL of another. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'replykeep-postgres-'));
  const password = randomUUID();
  writeFileSync(join(folder, 'password'), password);
  const user = unprivileged();
  if (user.uid) for (const name of ['.', 'password']) chownSync(join(folder, name), user.uid, -1);
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  const setUp = '-D data -U test --pwfile password -A scram-sha-256 -E UTF8 --no-sync';
  await promisify(execFile)('initdb', setUp.split(' '), options);

  const port = await freePort();
  const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '', '-c', 'fsync=off'];
  // SIGQUIT is its immediate shutdown, which takes its workers along.
  const service = await startService(folder, () =>
    startProcess('postgres', args, /ready to accept/, { ...options, lastSignal: 'SIGQUIT' }),
  );
  const urlOf = (database) => `postgres://test:${password}@127.0.0.1:${port}/${database}`;
  let databases = 0;
  return {
    ...service,
    url: urlOf('postgres'),
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
  };
}

export async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  return client;
}

export async function query(url, sql) {
  const client = await connect(url);
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** It keeps nothing on disk, so it is empty after an outage. */
export async function startRedis() {
  const folder = mkdtempSync(join(tmpdir(), 'replykeep-redis-'));
  const [port, password] = [await freePort(), randomUUID()];
  const args = [
    '--bind',
    '127.0.0.1',
    '--port',
    `${port}`,
    '--requirepass',
    password,
    '--save',
    '',
  ];
  const service = await startService(folder, () =>
    startProcess('redis-server', args, /Ready to accept/, { cwd: folder }),
  );
  const url = `redis://:${password}@127.0.0.1:${port}`;
  async function keys() {
    const client = await redis.createClient({ url }).connect();
    return client.keys('*').finally(() => client.destroy());
  }
  return { ...service, url, keys };
}
