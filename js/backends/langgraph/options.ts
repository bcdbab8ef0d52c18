import type { Body } from '../../core/backend.js';
import {
  aFunction,
  anId,
  anObject,
  aString,
  aUrl,
  checkOptions,
  either,
  type Rule,
} from '../../core/check.js';
import { CONNECTION_RULES, type ConnectionOptions } from '../http/request.js';

export interface LangGraphBackendOptions extends ConnectionOptions {
  /** Where the LangGraph server is, or your proxy of it. */
  baseUrl: string | URL;
  /** The name of a graph, or the id of an assistant. */
  assistantId: string;
  /** What the device knows this backend by. Default: `baseUrl`. Give the old one if that changes. */
  name?: string;
  /** Extra fields for every run, such as `context` or `config`. Those of `input` join the messages. */
  body?: Body | (() => Body);
}

const RULES: Record<keyof LangGraphBackendOptions, Rule> = {
  baseUrl: either(anId, aUrl),
  assistantId: anId,
  name: aString,
  body: either(anObject, aFunction),
  ...CONNECTION_RULES,
};

export function checkLangGraphOptions(options: LangGraphBackendOptions): void {
  checkOptions('langGraphBackend', options, RULES, ['baseUrl', 'assistantId']);
}
