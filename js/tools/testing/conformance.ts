import {
  aCount,
  aFunction,
  anId,
  anObject,
  anything,
  checkOptions,
  type Rule,
} from '../../core/check.js';
import type { Check } from './check.js';
import { CHECKS } from './checks.js';
import { STORE_CHECKS } from './store-checks.js';
import { type ConformanceOptions, Trial } from './trial.js';

export interface ConformanceCheck {
  name: string;
  /** Rejects with what went wrong. One that cannot be made is skipped, and tells `onSkip` why. */
  run(): Promise<'passed' | 'skipped'>;
}

const RULES: Record<keyof ConformanceOptions, Rule> = {
  createBackend: aFunction,
  createThread: aFunction,
  timeoutMs: aCount,
  toolPrompt: anId,
  onSkip: aFunction,
  settings: anObject,
  wasm: anything,
};

/** Checks for any test runner, which drive the real client against a backend and its server. */
export function conformanceChecks(options: ConformanceOptions): ConformanceCheck[] {
  checkOptions('conformanceChecks', options, RULES, ['createBackend']);
  return [...CHECKS, ...STORE_CHECKS].map((check) => ({
    name: check.name,
    run: () => run(check, options),
  }));
}

async function run(check: Check, options: ConformanceOptions): Promise<'passed' | 'skipped'> {
  const trial = await Trial.begin(options);
  try {
    const reason = check.obstacle?.(trial) ?? (await check.run(trial))?.skipped;
    if (reason === undefined) return 'passed';
    options.onSkip?.({ name: check.name, reason });
    return 'skipped';
  } finally {
    trial.end();
  }
}
