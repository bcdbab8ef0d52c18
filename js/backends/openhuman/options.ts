import type { ManagerOptions } from 'socket.io-client';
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
import { type Awaitable, CONNECTION_RULES, type ConnectionOptions } from '../http/request.js';

export interface OpenHumanBackendOptions extends ConnectionOptions {
  /** What the device knows this backend by. Give the old one if the server's address changes. */
  name?: string;
  /** Where the core listens, without `/rpc`. */
  baseUrl: string | URL;
  /** The core's bearer token. A function is called for each request and each connect. */
  token: string | (() => Awaitable<string>);
  /** Extra parameters for every turn, such as `model_override`. Read when the user sends. */
  body?: Body | (() => Body);
  /** Passed on to `socket.io-client`. */
  socketOptions?: Partial<ManagerOptions>;
}

const RULES: Record<keyof OpenHumanBackendOptions, Rule> = {
  name: aString,
  baseUrl: either(anId, aUrl),
  token: either(anId, aFunction),
  body: either(anObject, aFunction),
  socketOptions: anObject,
  ...CONNECTION_RULES,
};

export function checkOpenHumanOptions(options: OpenHumanBackendOptions): void {
  checkOptions('openHumanBackend', options, RULES, ['baseUrl', 'token']);
}

export async function resolveToken({ token }: OpenHumanBackendOptions): Promise<string> {
  // One read from a file may end in a newline, which a header drops and a socket would not.
  return (typeof token === 'function' ? await token() : token).trim();
}
