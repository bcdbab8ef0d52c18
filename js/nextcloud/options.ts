import {
  aCount,
  aFunction,
  anId,
  anObject,
  aUrl,
  checkOptions,
  either,
  oneOf,
  type Rule,
  rule,
} from '../check.js';
import type { Connection } from './api.js';

export interface NextcloudBackendOptions extends Connection {
  /** How often a running task is asked for its text. Default 1,000. */
  pollEveryMs?: number;
}

const RULES: Record<keyof NextcloudBackendOptions, Rule> = {
  baseUrl: either(anId, aUrl),
  pollEveryMs: aCount,
  headers: either(anObject, aFunction, rule('an array of pairs', Array.isArray)),
  credentials: either(oneOf('omit', 'same-origin', 'include'), aFunction),
  fetch: aFunction,
  classifyError: aFunction,
};

export function checkNextcloudOptions(options: NextcloudBackendOptions): void {
  checkOptions('nextcloudBackend', options, RULES, ['baseUrl']);
}
