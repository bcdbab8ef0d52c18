import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { expected } from './chat.mjs';

// The user's own Node may be older than the one that runs the tests.
const env = { PATH: process.env.REPLYKEEP_USER_PATH ?? process.env.PATH };

function run(program) {
  const options = { cwd: import.meta.dirname, env, timeout: 20_000 };
  return JSON.parse(execFileSync('node', ['--input-type=module', '--eval', program], options));
}

test('a chat confirms, and the process ends with no dispose', () => {
  const program = `
    import { chat } from './chat.mjs';
    console.log(JSON.stringify(await chat()));`;

  expect(run(program)).toEqual(expected);
});

test('importing sets no global and starts nothing', () => {
  const program = `
    const traces = [];
    const before = Object.getOwnPropertyNames(globalThis);
    for (const name of ['fetch', 'setTimeout', 'setInterval', 'queueMicrotask']) {
      globalThis[name] = () => traces.push(name);
    }
    process.getBuiltinModule = (name) => traces.push(name);
    await import('../../../../dist/index.js');
    traces.push(...Object.getOwnPropertyNames(globalThis).filter((it) => !before.includes(it)));
    console.log(JSON.stringify(traces));`;

  expect(run(program)).toEqual([]);
});
