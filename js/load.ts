import { ChatError, messageOf } from './errors.js';
import init from './wasm/replykeep.js';

interface NodeProcess {
  getBuiltinModule(name: 'fs'): { readFileSync(url: URL): Uint8Array<ArrayBuffer> };
}

const ADVICE =
  "Serve the file 'replykeep/replykeep.wasm', and give its URL to createChatClient as `wasm`.";

let loading: Promise<void> | undefined;

/** Loads the module once for all clients. After a failure the next client tries again. */
export function loadWasm(source: string | URL | undefined): Promise<void> {
  loading ??= load(source ?? new URL('./wasm/replykeep_bg.wasm', import.meta.url));
  loading.catch(() => {
    loading = undefined;
  });
  return loading;
}

async function load(url: string | URL): Promise<void> {
  let bytes: Uint8Array<ArrayBuffer>;
  try {
    bytes = await download(url);
  } catch (cause) {
    const problem = `The WebAssembly file could not be loaded from ${url}: ${messageOf(cause)}.`;
    throw new ChatError('wasm', `${problem} ${ADVICE}`, { cause });
  }
  try {
    await init({ module_or_path: bytes });
  } catch (cause) {
    const advice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
    const problem = `The WebAssembly file could not be started: ${messageOf(cause)}.`;
    throw new ChatError('wasm', `${problem} ${advice}`, { cause });
  }
}

async function download(url: string | URL): Promise<Uint8Array<ArrayBuffer>> {
  const { process } = globalThis as { process?: NodeProcess };
  // Node's fetch refuses file URLs, and an import of `fs` would trouble every bundler.
  if (process && String(url).startsWith('file:')) {
    return process.getBuiltinModule('fs').readFileSync(new URL(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (String.fromCharCode(...bytes.subarray(0, 4)) !== '\0asm') {
    throw new Error(`the answer is ${response.headers.get('content-type')}, not WebAssembly`);
  }
  return bytes;
}
