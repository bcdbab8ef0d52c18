import { cpSync, existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { test } from '@playwright/test';
import { run } from './programs.ts';

export const checkout = resolve(import.meta.dirname, '../../../..');
export const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));

/** Outside the checkout, so that nothing resolves through the checkout's own files. */
const scratch = process.env.REPLYKEEP_SCRATCH;
export const tarball = `${scratch}/${manifest.name}-${manifest.version}.tgz`;

/** What users can import: 'replykeep', 'replykeep/rescue' and so on. */
export const entryPoints = Object.keys(manifest.exports)
  .filter((path) => manifest.exports[path].types)
  .map((path) => manifest.name + path.slice(1));

export const emptyFolder = () => mkdtempSync(`${scratch}/folder-`);

/** The files that git tracks or would track. */
export async function filesIn(...paths: string[]): Promise<string[]> {
  const options = ['--cached', '--others', '--exclude-standard', '-z'];
  const listed = await run({ cwd: checkout }, 'git', 'ls-files', ...options, ...paths);
  return listed.split('\0').filter((file) => file && existsSync(join(checkout, file)));
}

/** A copy of examples/ with the tarball installed. One run makes one, when it is first needed. */
export async function installedExamples(): Promise<string> {
  const cwd = `${scratch}/examples`;
  const mark = join(cwd, 'node_modules/.installed');
  if (existsSync(mark)) return cwd;
  // The registry's pace must not count against the test that comes first.
  test.setTimeout(test.info().timeout + 600_000);
  for (const file of await filesIn('examples')) cpSync(join(checkout, file), `${scratch}/${file}`);
  const options = ['--ignore-scripts', '--prefer-offline', '--no-audit'];
  // Into each app's package.json, since some plugins treat an app's own dependencies differently.
  await run(
    { cwd },
    'npm',
    'install',
    '--workspaces',
    '--include-workspace-root',
    ...options,
    tarball,
  );
  writeFileSync(mark, '');
  return cwd;
}
