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
import {
  type Awaitable,
  CONNECTION_RULES,
  type ConnectionOptions,
  classify,
  route,
} from '../http/request.js';

type Query = Record<string, string | number | undefined>;

export interface CloudflareBackendOptions extends ConnectionOptions {
  /** The address of the agent's class, such as `'/agents/chat-agent'`. A thread is one instance. */
  baseUrl: string | URL;
  /** What the device knows this backend by. Default: `baseUrl`. Give the old one if that changes. */
  name?: string;
  /** Added to every address. A browser sends no `headers` with a WebSocket, so a token goes here. */
  query?: Query | (() => Awaitable<Query>);
  /** Extra fields for every turn. The agent gets them as `options.body`. */
  body?: Body | (() => Body);
}

const RULES: Record<keyof CloudflareBackendOptions, Rule> = {
  baseUrl: either(anId, aUrl),
  name: aString,
  query: either(anObject, aFunction),
  body: either(anObject, aFunction),
  ...CONNECTION_RULES,
};

export function checkCloudflareOptions(options: CloudflareBackendOptions): void {
  checkOptions('cloudflareBackend', options, RULES, ['baseUrl']);
}

export async function urlOf(options: CloudflareBackendOptions, path: string[]): Promise<string> {
  const { baseUrl, query } = options;
  try {
    const url = route(String(baseUrl), path, typeof query === 'function' ? await query() : query);
    return new URL(url, globalThis.location?.href).href;
  } catch (error) {
    throw classify(options, error, 'transient');
  }
}

export async function socketUrlOf(options: CloudflareBackendOptions, id: string): Promise<string> {
  return (await urlOf(options, [id])).replace(/^http/, 'ws');
}
