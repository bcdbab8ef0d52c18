#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import process from 'node:process';
import { messageOf } from '../../core/errors.js';
import { HELP, parseCommand } from './arguments.js';
import { describeEnd, describeResult, toJson } from './output.js';
import { emptyReport, type Report, runChecks } from './run.js';
import { exit, print, showProgress, tell } from './terminal.js';

/** Each with the exit code that a shell would give. */
const SIGNALS = { SIGINT: 130, SIGTERM: 143 };

const args = process.argv.slice(2);
// Known before the rest is parsed, so that a mistake there is reported as JSON too.
const isJson = args.includes('--json');
let signalCode: number | undefined;

function interruption(): Promise<void> {
  return new Promise((resolve) => {
    // The listeners stay: under npx one Ctrl-C can arrive twice, and must not cut the clean-up.
    for (const [signal, code] of Object.entries(SIGNALS)) {
      process.on(signal, () => {
        signalCode ??= code;
        resolve();
      });
    }
  });
}

function conclude(report: Report): number {
  const end = isJson ? toJson(report) : describeEnd(report);
  if (end) print(end);
  if (report.error === null) return report.checks.some(({ status }) => status === 'failed') ? 1 : 0;
  tell(`error: ${report.error}`);
  return signalCode ?? 2;
}

async function main(): Promise<number> {
  const command = parseCommand(args);
  if (command === 'help') print(HELP);
  else if (command === 'version') {
    print(
      JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8')).version,
    );
  } else {
    const report = await runChecks(command, {
      interrupted: interruption(),
      onNotice: tell,
      onProgress: showProgress,
      onResult: (result) => isJson || print(describeResult(result)),
    });
    return conclude(report);
  }
  return 0;
}

exit(await main().catch((error) => conclude({ ...emptyReport(), error: messageOf(error) })));
