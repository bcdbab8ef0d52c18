import { aCount, anId, aString, aUrl, checkOptions, either, type Rule } from '../../core/check.js';
import { CONNECTION_RULES } from '../http/request.js';
import type { Connection } from './api.js';

export interface NextcloudBackendOptions extends Connection {
  /** What the device knows this backend by. Give the old one if the server's address changes. */
  name?: string;
  /** How often a running task is asked for its text. Default 1,000. */
  pollEveryMs?: number;
}

const RULES: Record<keyof NextcloudBackendOptions, Rule> = {
  name: aString,
  baseUrl: either(anId, aUrl),
  pollEveryMs: aCount,
  ...CONNECTION_RULES,
};

export function checkNextcloudOptions(options: NextcloudBackendOptions): void {
  checkOptions('nextcloudBackend', options, RULES, ['baseUrl']);
}
