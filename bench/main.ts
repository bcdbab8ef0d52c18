import { parseArgs } from 'node:util';
import { CASES } from './cases/index.ts';
import { CLIENTS } from './clients.ts';
import { columns } from './format.ts';
import { openLab } from './lab.ts';
import { figureRows, targetRows } from './report.ts';
import { measure, type Plan } from './results.ts';

const USAGE = `scripts/bench [CASE...] [--clients A,B] [--rounds N] [--profile]

Cases:      ${Object.keys(CASES).join(' ')}
--clients   ${CLIENTS.join(',')}
--rounds    How many to take the median of. The default is 5.
--profile   Writes a CPU profile of one round of replykeep to bench/out, and prints its top.`;

function pick<Name extends string>(kind: string, given: string[], all: Name[]): Name[] {
  const unknown = given.find((name) => !all.includes(name as Name));
  if (unknown !== undefined) throw new Error(`There is no ${kind} '${unknown}'.`);
  return given.length > 0 ? all.filter((name) => given.includes(name)) : all;
}

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      clients: { type: 'string' },
      rounds: { type: 'string' },
      profile: { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h' },
    },
  });
  const rounds = Number(values.rounds ?? (values.profile ? 1 : 5));
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a number from 1.');
  const names = pick('case', positionals, Object.keys(CASES));
  const clients = values.clients?.split(',') ?? (values.profile ? ['replykeep'] : []);
  const plan: Plan = {
    cases: Object.entries(CASES).filter(([name]) => names.includes(name)),
    clients: pick('client', clients, CLIENTS),
    rounds,
  };
  return { ...values, plan };
}

let options: ReturnType<typeof readArguments>;
try {
  options = readArguments();
} catch (error) {
  console.error(`error: ${(error as Error).message}\n\n${USAGE}`);
  process.exit(2);
}

if (options.help) {
  console.log(USAGE);
} else {
  const { plan } = options;
  await using lab = await openLab(plan.clients, options.profile);
  const results = await measure(lab, plan);
  console.log(`\n${columns(figureRows(results, plan))}\n\n${columns(targetRows(results))}`);
}
