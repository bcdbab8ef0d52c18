import { readFileSync } from 'node:fs';
import type { Backend } from '../../core/backend.js';
import { createChatClient } from '../../core/client.js';
import type { ChatClient } from '../../core/client-api.js';
import type { Settings } from '../../generated/types.js';
import { loadWasm } from '../../load.js';

const NEVER_MS = 2 ** 31 - 1;

/** By way of a data URL, since the package can read its own file only from Node 20.16 on. */
export function loadRuntime(): Promise<void> {
  const wasm = readFileSync(new URL('../../wasm/replykeep_bg.wasm', import.meta.url), 'base64');
  return loadWasm(`data:application/wasm;base64,${wasm}`);
}

/**
 * A client that only reads what `backend` hands it. One with the real server behind it would
 * retry, resume and repair, and so hide the faults that the checker looks for.
 */
export function readerOf(backend: Backend, settings?: Partial<Settings>): ChatClient {
  return createChatClient({
    account: false,
    backend,
    settings: { silenceMs: NEVER_MS, maxAttempts: 1, ...settings },
  });
}
