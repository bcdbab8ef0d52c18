import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, filesIn } from './project.ts';

export interface Sample {
  page: string;
  /** The line of the page on which the code starts. */
  line: number;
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
    language,
    code: code.replace(new RegExp(`^[ >]{0,${indent.length}}`, 'gm'), ''),
  }));
}

/** Every fenced block of the manual. */
export async function findSamples(): Promise<Sample[]> {
  return (await filesIn('README.md', 'docs/*.md', 'examples/*.md')).flatMap(samplesOf);
}
