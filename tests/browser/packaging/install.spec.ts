import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@playwright/test';
import { run } from './support/programs.ts';
import { checkout, emptyFolder, manifest, tarball } from './support/project.ts';

// PATH as it was before scripts/test set anything up.
const user = { PATH: process.env.REPLYKEEP_USER_PATH };

const INSPECT = `
  import { readdirSync, readFileSync } from 'node:fs';
  import { createChatClient } from 'replykeep';
  import { readUnsaved } from 'replykeep/rescue';
  import { memoryBackend } from 'replykeep/testing';

  const rescued = await readUnsaved({ account: false });
  const client = createChatClient({ account: false, backend: memoryBackend({ replies: ['Yes.'] }) });
  const chat = client.thread('t1');
  await chat.sendMessage('Tea?');
  const wasm = readFileSync(new URL(import.meta.resolve('replykeep/replykeep.wasm')));
  console.log(JSON.stringify({
    packages: readdirSync('node_modules').filter((name) => !name.startsWith('.')),
    texts: chat.getSnapshot().messages.map(({ parts }) => parts.at(-1).text),
    rescued,
    wasmIsValid: WebAssembly.validate(wasm),
  }));
  client.dispose();
`;
const WORKING = {
  // Its two dependencies, one of theirs, and no peer.
  packages: ['event-target-polyfill', 'eventsource-parser', 'partysocket', 'replykeep'],
  texts: ['Tea?', 'Yes.'],
  rescued: [],
  wasmIsValid: true,
  version: manifest.version,
};

/** Installs `source` into a new project, and reports what that project gets by using it. */
async function installAndUse(source: string, env: NodeJS.ProcessEnv) {
  const project = { cwd: emptyFolder(), env };
  writeFileSync(join(project.cwd, 'package.json'), '{}');
  await run(project, 'npm', 'install', '--no-audit', source);
  return {
    ...JSON.parse(await run(project, 'node', '--input-type=module', '--eval', INSPECT)),
    version: await run(project, 'node_modules/.bin/replykeep', '--version'),
  };
}

async function machineWithOnlyNode() {
  const bin = emptyFolder();
  for (const program of ['node', 'npm']) {
    const path = await run({ cwd: bin, env: user }, 'sh', '-c', `command -v ${program}`);
    symlinkSync(path, join(bin, program));
  }
  return { PATH: bin };
}

/**
 * Spares npm's clone compiling the dependencies again. If it built in our own folder, Cargo would
 * later take its output for that of the checkout.
 */
function copyOfTheBuild(): string {
  const [ours, copy] = [resolve(checkout, process.env.CARGO_TARGET_DIR ?? 'target'), emptyFolder()];
  for (const folder of ['release', 'wasm32-unknown-unknown/release']) {
    if (!existsSync(join(ours, folder))) continue;
    cpSync(join(ours, folder), join(copy, folder), { recursive: true, preserveTimestamps: true });
  }
  return copy;
}

test('the tarball installs with no framework, and runs without Rust', async () => {
  expect(await installAndUse(tarball, await machineWithOnlyNode())).toEqual(WORKING);
});

test('the last commit installs from git, and runs', async () => {
  test.setTimeout(1_200_000);
  const commit = await run({ cwd: checkout }, 'git', 'rev-parse', 'HEAD');
  const source = `git+${pathToFileURL(checkout)}#${commit}`;
  const env = { ...user, CARGO_TARGET_DIR: copyOfTheBuild() };

  expect(await installAndUse(source, env)).toEqual(WORKING);
});

test('the WASM names no folder of the machine that built it', () => {
  const wasm = readFileSync(join(checkout, 'dist/wasm/replykeep_bg.wasm'));

  expect([homedir(), checkout].filter((folder) => wasm.includes(`${folder}/`))).toEqual([]);
});
