// Starts a server as a process of its own, on loopback, in an empty folder.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './until.ts';

const START_MS = 180_000;

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** `command` gets the port and the folder, and gives the program and its arguments. */
export async function startProcess(command, env) {
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), 'replykeep-real-'))];
  const [program, ...args] = await command({ port, folder });
  const url = `http://127.0.0.1:${port}`;
  const child = spawn(program, args, {
    cwd: folder,
    env: { ...process.env, DO_NOT_TRACK: '1', NO_PROXY: '127.0.0.1', PORT: String(port), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'exit');
  let output = '';
  for (const pipe of [child.stdout, child.stderr]) pipe.on('data', (bytes) => (output += bytes));

  async function stop() {
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
    if (process.env.REPLYKEEP_SERVER_LOG) console.log(output);
  }

  const answers = () => fetch(url).then(Boolean, () => child.exitCode !== null);
  await until(answers, () => `${program} to start`, START_MS).catch(() => {});
  if (child.exitCode === null && (await answers())) return { url, stop };
  await stop();
  throw new Error(`${program} did not start:\n${output}`);
}
