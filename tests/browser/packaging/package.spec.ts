import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from '@playwright/test';
import { build } from 'esbuild';
import { apiReport, REPORT_PATH } from './api-report.ts';
import { run } from './support/programs.ts';
import { checkout, entryPoints, installedExamples, manifest, tarball } from './support/project.ts';

test('publint finds nothing', async () => {
  expect(await run({ cwd: checkout }, 'publint', 'run', tarball, '--strict')).toContain('All good');
});

test('every entry point has the right types for Node and for bundlers', async () => {
  // The package is ES modules only.
  const allowed = ['--ignore-rules', 'cjs-resolves-to-esm'];
  const options = [...allowed, '--exclude-entrypoints', 'replykeep.wasm'];

  const report = await run({ cwd: checkout }, 'attw', tarball, '--format', 'ascii', ...options);

  for (const entryPoint of entryPoints) expect(report).toContain(`"${entryPoint}"`);
});

test('the report of the public API is up to date', () => {
  const advice = 'If the change is meant, run scripts/api-report and commit the result';

  expect(apiReport(), advice).toBe(readFileSync(REPORT_PATH, 'utf8'));
});

test('the core imports no other entry point and no other package', async () => {
  const { metafile } = await build({
    absWorkingDir: await installedExamples(),
    entryPoints: ['replykeep'],
    bundle: true,
    format: 'esm',
    write: false,
    metafile: true,
  });
  const root = 'node_modules/replykeep';
  const pathOf = (entryPoint) => posix.join(root, manifest.exports[entryPoint].default);
  const core = pathOf('.');
  // An entry point is one file beside the core's, or a whole folder.
  const others = entryPoints
    .filter((name) => name !== 'replykeep')
    .map((name) => pathOf(name.replace('replykeep', '.')).replace(/index\.js$/, ''))
    .concat(`${root}/dist/frameworks/shared/`, `${root}/dist/tools/cli/`);

  // These are all the files that were read, so this holds with no tree shaking too.
  const files = Object.keys(metafile.inputs);
  expect(files).toContain(core);
  expect(files.filter((file) => !file.startsWith(`${root}/`))).toEqual([]);
  expect(files.filter((file) => others.some((other) => file.startsWith(other)))).toEqual([]);
});

// Peers come first, since what they do on import is not ours. `require` refuses a top-level await.
const IMPORT_ALL = `
  const { createHook } = require('node:async_hooks');
  const [peers, entryPoints] = process.argv.slice(1).map((list) => list.split(','));
  (async () => {
    for (const peer of peers) await import(peer);
    const effects = [];
    globalThis.fetch = (url) => effects.push('fetch ' + url);
    globalThis.WebAssembly = new Proxy({}, { get: () => effects.push('WebAssembly') });
    const globals = Reflect.ownKeys(globalThis);
    const hook = createHook({ init: (id, type) => type === 'PROMISE' || effects.push(type) });
    hook.enable();
    const empty = entryPoints.filter((name) => Object.keys(require(name)).length === 0);
    await null;
    hook.disable();
    effects.push(...Reflect.ownKeys(globalThis).filter((key) => !globals.includes(key)).map(String));
    console.log(JSON.stringify({ effects, empty }));
  })();
`;

test('in Node, importing any entry point does nothing and awaits nothing', async () => {
  const lists = [Object.keys(manifest.peerDependencies), entryPoints].map(String);
  const place = { cwd: await installedExamples() };

  const printed = await run(place, 'node', '--input-type=commonjs', '--eval', IMPORT_ALL, ...lists);

  expect(JSON.parse(printed)).toEqual({ effects: [], empty: [] });
});

test('the examples type-check', async () => {
  await run({ cwd: await installedExamples() }, 'npm', 'run', 'typecheck');
});
