import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';

const QUIET = { NEXT_TELEMETRY_DISABLED: '1', npm_config_update_notifier: 'false' };

interface Place {
  cwd: string;
  /** Added to the environment. */
  env?: NodeJS.ProcessEnv;
}

function launch({ cwd, env }: Place, [program, ...args]: string[], detached = false) {
  // Playwright's FORCE_COLOR would put escape codes into what we parse.
  const inherited = { ...process.env, FORCE_COLOR: undefined, NO_COLOR: '1' };
  const child = spawn(program, args, { cwd, env: { ...inherited, ...QUIET, ...env }, detached });
  const printed = { stdout: '', all: '' };
  child.stdin.end();
  child.stdout.setEncoding('utf8').on('data', (text) => (printed.stdout += text));
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (printed.all += text));
  }
  return { child, printed, closed: once(child, 'close') };
}

/** Runs a program to its end, and returns its standard output. Throws if it fails. */
export async function run(place: Place, ...command: string[]): Promise<string> {
  const { printed, closed } = launch(place, command);
  const [code] = await closed;
  if (code !== 0) throw new Error(`${command.join(' ')} failed:\n${printed.all}`);
  return printed.stdout.trim();
}

/** Starts a shell command, and waits for it to print the URL that it serves. */
export async function serve(place: Place, command: string) {
  // In a process group of its own, so that stopping it stops what npm started too.
  const { child, printed, closed } = launch(place, ['sh', '-c', command], true);
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on('data', () => {
      const text = stripVTControlCharacters(printed.stdout);
      const found = /http:\/\/(127\.0\.0\.1|localhost):\d+\S*(?=\s)/.exec(text);
      if (found) resolve(found[0]);
    });
    closed.then(() => reject(new Error(`${command} served nothing:\n${printed.all}`)), reject);
  });
  return {
    url,
    output: () => printed.all,
    async stop() {
      if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
      await closed;
    },
  };
}
