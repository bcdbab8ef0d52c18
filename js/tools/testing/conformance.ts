import {
  aCount,
  aFunction,
  anObject,
  anything,
  checkOptions,
  type Rule,
} from '../../core/check.js';
import { CHECKS, type Check } from './checks.js';
import { type ConformanceOptions, Trial } from './trial.js';

export interface ConformanceCheck {
  name: string;
  /** Rejects with what went wrong. A check is skipped if the backend does not promise it. */
  run(): Promise<'passed' | 'skipped'>;
}

const RULES: Record<keyof ConformanceOptions, Rule> = {
  createBackend: aFunction,
  createThread: aFunction,
  timeoutMs: aCount,
  settings: anObject,
  wasm: anything,
};

/** Checks for any test runner, which drive the real client against a backend and its server. */
export function conformanceChecks(options: ConformanceOptions): ConformanceCheck[] {
  checkOptions('conformanceChecks', options, RULES, ['createBackend']);
  return CHECKS.map((check) => ({ name: check.name, run: () => run(check, options) }));
}

async function run(check: Check, options: ConformanceOptions): Promise<'passed' | 'skipped'> {
  const trial = await Trial.begin(options);
  try {
    if (check.applies && !check.applies(trial)) return 'skipped';
    await check.run(trial);
    return 'passed';
  } finally {
    trial.end();
  }
}
