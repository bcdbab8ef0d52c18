import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestContext } from 'node:test';

/** Runs a program with these variables added to the environment, and returns what it printed. */
export function run(cwd: string, env: NodeJS.ProcessEnv, program: string, ...args: string[]) {
  const options = { cwd, env: { ...process.env, ...env }, stdio: 'pipe' } as const;
  return execFileSync(program, args, options).toString().trim();
}

/** A folder outside the checkout, so that nothing resolves through the checkout's own files. */
export function emptyFolder(t: TestContext) {
  const folder = mkdtempSync(join(tmpdir(), 'replykeep-'));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

const inspect = `
  import { readFileSync } from 'node:fs';
  import { createChatClient, httpBackend } from 'replykeep';
  import { readUnsaved } from 'replykeep/rescue';

  const wasm = readFileSync(new URL(import.meta.resolve('replykeep/replykeep.wasm')));
  console.log(JSON.stringify({
    createChatClient: typeof createChatClient,
    httpBackend: typeof httpBackend,
    rescued: await readUnsaved(),
    wasmIsValid: WebAssembly.validate(wasm),
  }));
`;

/** Installs `source` into a new project, and reports what that project gets by importing it. */
export function installAndImport(t: TestContext, source: string, env: NodeJS.ProcessEnv) {
  const project = emptyFolder(t);
  writeFileSync(join(project, 'package.json'), '{}');
  run(project, env, 'npm', 'install', source);
  t.diagnostic(`Installed with Node ${run(project, env, 'node', '--version')}`);
  return JSON.parse(run(project, env, 'node', '--input-type=module', '--eval', inspect));
}
