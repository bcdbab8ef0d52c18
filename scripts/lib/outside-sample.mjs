// node outside-sample.mjs SEED SIZE: picks so many lines of its input, and prints all the others.

import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';

const [seed, size] = process.argv.slice(2);
const lines = (await text(process.stdin)).split('\n').filter(Boolean);
if (lines.length === 0) throw new Error('There is nothing to take a sample of.');

// A line's rank does not depend on the size, so a larger sample holds every smaller one.
const rankOf = (line) => createHash('sha256').update(`${seed} ${line}`).digest('hex');
const byRank = new Map(lines.map((line) => [rankOf(line), line]));
const others = [...byRank.keys()].sort().slice(Number(size));

console.error(`Seed ${seed} picks ${byRank.size - others.length} of ${byRank.size}.`);
for (const rank of others) console.log(byRank.get(rank));
