import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { httpBackend } from '../../backends/http/backend.js';
import { type Backend, describeBackend } from '../../core/backend.js';
import { describe, isObject } from '../../core/check.js';
import { messageOf } from '../../core/errors.js';
import type { Facts } from '../../generated/types.js';
import type { Settings } from './arguments.js';
import { confinedFetch } from './transport.js';
import { seconds } from './trouble.js';

/** What is on trial. The checks reach it only through `backend`. */
export interface Subject {
  backend: Backend;
  settings: Settings;
  /** What a module's backend promises. A URL promises nothing, so there all is tried. */
  facts?: Facts;
  /** For a server that makes its own thread ids. */
  createThread?: (() => unknown) | undefined;
}

type Exports = Record<string, unknown>;

const EXAMPLE = 'export const backend = httpBackend({ api })';

/** Every route of the HTTP contract, whether the server has it or not. */
export function contractAt(settings: Settings): Subject {
  const { target: api, headers, format } = settings;
  const backend = httpBackend({ api, headers, format, savedBy: 'both', fetch: confinedFetch });
  return { backend, settings };
}

export async function loadModule(given: Settings): Promise<Subject> {
  const { target: path } = given;
  const exports = await importFile(given);
  // Node gives all that a CommonJS module exports as its default.
  const all = { ...(isObject(exports.default) && exports.default), ...exports };
  const backend = backendIn(all, path);
  const { createThread } = all;
  if (createThread !== undefined && typeof createThread !== 'function') {
    throw new Error(`${path} exports a createThread that is not a function.`);
  }
  try {
    const { facts } = describeBackend(backend, false);
    const own = typeof backend.body === 'function' ? backend.body() : backend.body;
    const settings: Settings = {
      ...given,
      format: backend.facts?.format ?? 'ai-sdk',
      savedBy: facts.replies.savedBy,
      body: { ...own, ...given.body },
    };
    return { backend, settings, facts, createThread: createThread as Subject['createThread'] };
  } catch (error) {
    throw new Error(`The backend of ${path} cannot be used: ${messageOf(error)}`);
  }
}

async function importFile({ target: path, timeoutMs }: Settings): Promise<Exports> {
  const url = pathToFileURL(path);
  if (!existsSync(url)) throw new Error(`There is no module at ${fileURLToPath(url)}.`);
  // Standard output is the report's alone.
  Object.assign(console, { log: console.error, info: console.error, debug: console.error });
  const loading = import(url.href).catch((error: unknown) => {
    const isUnknownKind = isObject(error) && error.code === 'ERR_UNKNOWN_FILE_EXTENSION';
    const hint = isUnknownKind
      ? '. Give a .js or .mjs file. A .ts file needs Node 22.18 or later.'
      : '';
    throw new Error(`${path} could not be loaded: ${messageOf(error)}${hint}`);
  });
  const exports: Exports | undefined = await Promise.race([loading, sleep(timeoutMs)]);
  if (!exports) throw new Error(`${path} did not load within ${seconds(timeoutMs)}.`);
  return exports;
}

function backendIn(exports: Exports, path: string): Backend {
  const name = 'backend' in exports ? 'backend' : 'default';
  const value = exports[name];
  if (isObject(value) && typeof value.startTurn === 'function') return value as unknown as Backend;
  if (!(name in exports)) {
    const names = Object.keys(exports).join(', ');
    throw new Error(`${path} exports no backend${names && `, only ${names}`}. Add: ${EXAMPLE}`);
  }
  const found =
    value instanceof Promise
      ? 'a promise'
      : isObject(value)
        ? 'an object with no startTurn'
        : describe(value);
  throw new Error(`The ${name} export of ${path} is ${found}, not a backend. Write: ${EXAMPLE}`);
}
