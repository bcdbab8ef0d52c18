import { parseArgs } from 'node:util';
import { CASES } from './cases/index.ts';
import { CLIENTS } from './clients.ts';
import { failureRows } from './failures/index.ts';
import { SCENARIOS } from './failures/scenarios.ts';
import { columns } from './format.ts';
import { openLab } from './lab.ts';
import { publishFailures, publishFigures } from './publish.ts';
import { figureRows, targetRows } from './report.ts';
import { measure, type Plan } from './results.ts';

const USAGE = `scripts/bench [NAME...] [--clients A,B] [--rounds N] [--profile]

With no name it runs everything. A run of all cases with all clients, or of all scenarios,
rewrites its tables in docs/performance.md and README.md.

Cases       ${Object.keys(CASES).join(' ')}
            'figures' names them all.
Scenarios   ${Object.keys(SCENARIOS).join(' ')}
            'failures' names them all.
--clients   Those to measure in the cases, of ${CLIENTS.join(',')}.
--rounds    How many to take the median of. The default is 9.
--profile   Writes a CPU profile of one round of replykeep to bench/out, and prints its top.`;

function checkNames(kind: string, given: string[], known: string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no ${kind} '${unknown}'.`);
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
  const rounds = Number(values.rounds ?? (values.profile ? 1 : 9));
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a number from 1.');
  const groups = ['figures', 'failures'];
  const names = positionals.length > 0 ? positionals : groups;
  checkNames('case or scenario', names, [...groups, ...Object.keys({ ...CASES, ...SCENARIOS })]);
  const named = <T>(group: string, all: Record<string, T>) =>
    Object.entries(all).filter(([name]) => names.includes(name) || names.includes(group));
  const clients = values.clients?.split(',') ?? (values.profile ? ['replykeep'] : CLIENTS);
  checkNames('client', clients, CLIENTS);
  const plan: Plan = {
    cases: named('figures', CASES),
    clients: CLIENTS.filter((name) => clients.includes(name)),
    rounds,
  };
  return { ...values, plan, scenarios: named('failures', SCENARIOS) };
}

type Options = ReturnType<typeof readArguments>;

async function runCases({ plan, profile }: Options): Promise<void> {
  await using lab = await openLab(plan.clients, profile);
  const results = await measure(lab, plan);
  console.log(`\n${columns(figureRows(results, plan))}\n\n${columns(targetRows(results))}`);
  const isWhole =
    plan.cases.length === Object.keys(CASES).length && plan.clients.length === CLIENTS.length;
  if (isWhole && !profile) await publishFigures(results, plan, lab.browser.version());
}

async function runScenarios({ scenarios }: Options): Promise<void> {
  const rows = await failureRows(scenarios);
  console.log(`\n${columns(rows)}`);
  if (scenarios.length === Object.keys(SCENARIOS).length) await publishFailures(rows);
}

let options: Options;
try {
  options = readArguments();
} catch (error) {
  console.error(`error: ${(error as Error).message}\n\n${USAGE}`);
  process.exit(2);
}

if (options.help) {
  console.log(USAGE);
} else {
  if (options.plan.cases.length > 0) await runCases(options);
  if (options.scenarios.length > 0) await runScenarios(options);
}
