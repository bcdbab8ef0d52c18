import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type TestContext, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { emptyFolder, installAndImport, run } from './consumer.ts';

const checkout = resolve(import.meta.dirname, '../..');
const working = {
  createChatClient: 'function',
  httpBackend: 'function',
  rescued: [],
  wasmIsValid: true,
};

// PATH as it was before scripts/test set anything up.
const user = { PATH: process.env.REPLYKEEP_USER_PATH ?? process.env.PATH };

function machineWithOnlyNode(t: TestContext) {
  const bin = emptyFolder(t);
  for (const program of ['node', 'npm']) {
    symlinkSync(run(bin, user, 'sh', '-c', `command -v ${program}`), join(bin, program));
  }
  return { PATH: bin };
}

test('the tarball installs and imports without Rust', (t) => {
  const folder = emptyFolder(t);
  const packed = run(checkout, user, 'npm', 'pack', '--silent', '--pack-destination', folder);

  assert.deepEqual(installAndImport(t, join(folder, packed), machineWithOnlyNode(t)), working);
});

test('the last commit installs from git and imports', (t) => {
  const commit = run(checkout, user, 'git', 'rev-parse', 'HEAD');
  const source = `git+${pathToFileURL(checkout)}#${commit}`;
  // npm builds in a new clone each time; this spares it compiling the dependencies again.
  const env = { ...user, CARGO_TARGET_DIR: process.env.REPLYKEEP_INSTALL_TARGET_DIR };

  assert.deepEqual(installAndImport(t, source, env), working);
});

test('the WASM names no folder of the machine that built it', () => {
  const wasm = readFileSync(join(checkout, 'dist/wasm/replykeep_bg.wasm'));

  for (const folder of [homedir(), checkout]) {
    assert.ok(!wasm.includes(`${folder}/`), `The WASM mentions ${folder}`);
  }
});
