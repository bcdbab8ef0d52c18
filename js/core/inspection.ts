// The way into a client for the inspector and the bindings. It is not public.

import type { Config } from '../generated/types.js';
import type { Engine } from './engine.js';
import type { ThreadRegistry } from './thread-registry.js';

/** In the global registry, since a CDN may give each entry point its own copy of this file. */
export const INTERNALS = Symbol.for('replykeep.internals');

export interface Internals {
  engine: Engine;
  config: Config;
  threads: ThreadRegistry;
}

/** Reads past a proxy, such as Vue's, through which private fields cannot be reached. */
export function internalsOf(client: unknown): Internals | undefined {
  return Object.getOwnPropertyDescriptor(Object(client), INTERNALS)?.value;
}
