import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, filesIn } from './project.ts';

export interface Sample {
  page: string;
  /** The line of the page on which the code starts. */
  line: number;
  /** The last heading above it. */
  heading: string;
  /** Empty for what is not code: a diagram, or a program's output. */
  language: string;
  code: string;
}

const FENCED =
  /^(?<indent>[ >]*)(?<fence>`{3,}|~{3,})(?<language>\S*).*\n(?<code>[\s\S]*?)^\1\2$/gm;

function samplesOf(page: string): Sample[] {
  const text = readFileSync(join(checkout, page), 'utf8');
  return [...text.matchAll(FENCED)].map(({ index, groups: { indent, language, code } }) => ({
    page,
    line: text.slice(0, index).split('\n').length + 1,
    heading: [...text.slice(0, index).matchAll(/^#+ (.*)/gm)].at(-1)?.[1] ?? '',
    language,
    code: code.replace(new RegExp(`^[ >]{0,${indent.length}}`, 'gm'), ''),
  }));
}

/** The file that a sample names in its first line, if it does. */
export function nameOf({ code }: Sample): string | undefined {
  return /^(?:\/\/|<!--) (\S+\.\w+)(?: -->)?\n/.exec(code)?.[1];
}

/** Every fenced block of the manual. */
export async function findSamples(): Promise<Sample[]> {
  return (await filesIn('README.md', 'CONTRIBUTING.md', 'docs/*.md', 'examples/*.md')).flatMap(
    samplesOf,
  );
}
