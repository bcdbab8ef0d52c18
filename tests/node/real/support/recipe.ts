// The recipes of docs/agent-servers.md, run as they stand there.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { stripTypeScriptTypes } from 'node:module';

const checkout = new URL('../../../../', import.meta.url);
const read = (path) => readFileSync(new URL(path, checkout), 'utf8');
const { exports } = JSON.parse(read('package.json'));

const LONGEST = 15;

/** The first sample under a heading, as JavaScript that speaks to `origin`. */
export function recipeSource(heading, origin) {
  const [, section] = read('docs/agent-servers.md').split(new RegExp(`^#+ ${heading}$`, 'm'));
  const sample = /^```ts\n(.*?)\n```$/ms.exec(section)[1];
  assert(sample.split('\n').length <= LONGEST, `A recipe has at most ${LONGEST} lines.`);
  return stripTypeScriptTypes(sample).replace(/http:\/\/localhost:\d+/g, origin);
}

export function packageUrl(specifier) {
  return new URL(exports[specifier.replace('replykeep', '.')].default, checkout).href;
}

let count = 0;

/** A new instance of the recipe's `backend`, as a page that has just loaded would have. */
export async function recipeBackend(heading, origin) {
  const source = recipeSource(heading, origin).replace(/(?<=from ')replykeep[^']*/g, packageUrl);
  const module = encodeURIComponent(`${source}\n// ${count++}`);
  return (await import(`data:text/javascript,${module}`)).backend;
}
