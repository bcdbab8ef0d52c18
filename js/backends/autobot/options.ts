import type { Body } from '../../core/backend.js';
import {
  aBoolean,
  aFunction,
  anId,
  anObject,
  aString,
  aUrl,
  checkOptions,
  either,
  type Rule,
} from '../../core/check.js';
import { CONNECTION_RULES } from '../http/request.js';
import type { Connection } from './api.js';

export interface AutoBotBackendOptions extends Connection {
  /** What the device knows this backend by. Give the old one if the server's address changes. */
  name?: string;
  /** Whether to write replies that the server has not stored. See `docs/agent-servers.md` first. */
  repair?: boolean;
  /** Extra fields for every turn, such as `model` or `context`, read when the user sends. */
  body?: Body | (() => Body);
}

const RULES: Record<keyof AutoBotBackendOptions, Rule> = {
  name: aString,
  baseUrl: either(anId, aUrl),
  repair: aBoolean,
  body: either(anObject, aFunction),
  ...CONNECTION_RULES,
};

export function checkAutoBotOptions(options: AutoBotBackendOptions): void {
  checkOptions('autoBotBackend', options, RULES, ['baseUrl']);
}
