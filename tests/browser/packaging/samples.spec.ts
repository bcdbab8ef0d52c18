// Checks every code sample of the manual, against the package as a user has it installed.

import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@playwright/test';
import { run } from './support/programs.ts';
import { checkout, emptyFolder, filesIn, installedExamples } from './support/project.ts';
import { findSamples, nameOf, type Sample } from './support/samples.ts';

const TYPED = ['ts', 'tsx', 'js', 'jsx', 'vue', 'svelte'];
const PROSE = ['', 'text'];

const samples = await findSamples();
const inLanguage = (...languages) => samples.filter(({ language }) => languages.includes(language));
const placeOf = ({ page, line }: Sample) => `${page}:${line}`;

/** A sample that names its file can be imported by the rest of its page, unless one did before. */
function fileOf(sample: Sample): string {
  const name = nameOf(sample);
  const first = samples.find((other) => other.page === sample.page && nameOf(other) === name);
  return join(sample.page, name && first === sample ? name : `${sample.line}.${sample.language}`);
}

test('samples in TypeScript, JavaScript, Vue and Svelte type-check', async () => {
  const cwd = emptyFolder();
  const examples = await installedExamples();
  cpSync(join(import.meta.dirname, 'samples'), cwd, { recursive: true });
  cpSync(join(examples, 'package.json'), join(cwd, 'package.json'));
  symlinkSync(join(examples, 'node_modules'), join(cwd, 'node_modules'));
  const typed = inLanguage(...TYPED);
  for (const sample of typed) {
    const file = join(cwd, fileOf(sample));
    mkdirSync(dirname(file), { recursive: true });
    // The blank lines give an error the line number that it has in the page.
    writeFileSync(file, '\n'.repeat(sample.line - 1) + sample.code, { flag: 'wx' });
  }
  expect(typed.map(({ page }) => page)).toContain('README.md');

  await test.step('names that a sample leaves to the reader are in samples/given.d.ts', () =>
    run({ cwd }, 'npm', 'run', 'typecheck'));
});

test('samples for the shell parse, and name scripts and suites that exist', async () => {
  const suites = readFileSync(join(checkout, 'scripts/lib/suites.sh'), 'utf8');
  for (const sample of inLanguage('sh')) {
    await test.step(placeOf(sample), async () => {
      await run({ cwd: checkout }, 'bash', '-n', '-c', sample.code);
      for (const [, script, word] of sample.code.matchAll(
        /(scripts\/[\w-]+)(?: ([a-z][\w-]*))?/g,
      )) {
        expect(existsSync(join(checkout, script)), script).toBe(true);
        if (script === 'scripts/test' && word) expect(suites).toContain(`suite_${word}()`);
      }
    });
  }
});

test('samples of JSON parse', () => {
  for (const sample of inLanguage('json')) {
    expect(() => JSON.parse(sample.code), placeOf(sample)).not.toThrow();
  }
});

/** A diff quotes each of its hunks twice: as it was, and as it is. */
function quotesIn({ language, code }: Sample): string[] {
  if (language !== 'diff') return [code];
  const hunks = code.split(/^(?:@@|--- |\+\+\+ ).*$/m);
  const without = (hunk, removed) => hunk.replace(removed, '').replace(/^[+-]/gm, '');
  return hunks.flatMap((hunk) => [without(hunk, /^\+.*/gm), without(hunk, /^-.*/gm)]);
}

test('all other samples are quoted from the examples, which are run', async () => {
  const squeeze = (code) => code.replace(/\s+/g, ' ').trim();
  const files = (await filesIn('examples')).filter((file) => !file.endsWith('.md'));
  const sources = files.map((file) => squeeze(readFileSync(join(checkout, file), 'utf8')));
  const checkedAbove = [...TYPED, ...PROSE, 'sh', 'json'];

  for (const sample of samples.filter(({ language }) => !checkedAbove.includes(language))) {
    const isQuoted = (quote) => sources.some((source) => source.includes(squeeze(quote)));
    const strays = quotesIn(sample).filter((quote) => !isQuoted(quote));
    expect.soft(strays, placeOf(sample)).toEqual([]);
  }
});
