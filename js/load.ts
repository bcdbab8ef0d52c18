import { ChatError, messageOf } from './core/errors.js';
import init from './wasm/replykeep.js';

type Bytes = Uint8Array<ArrayBuffer>;

interface NodeProcess {
  versions?: { node?: string };
  getBuiltinModule?(name: 'fs'): {
    readFileSync(url: URL): Bytes;
    existsSync(path: string): boolean;
  };
  getBuiltinModule?(name: 'url'): { pathToFileURL(path: string): URL };
}

const SERVE =
  "Serve the file 'replykeep/replykeep.wasm', and give its URL to createChatClient as `wasm`.";

const VITE_CACHE = /\/node_modules\/\..+\/deps\/wasm\//;

const nodeProcess = () => (globalThis as { process?: NodeProcess }).process;

let loading: Promise<void> | undefined;

/** Loads the module once for all clients. After a failure the next client tries again. */
export function loadWasm(source: string | URL | undefined): Promise<void> {
  loading ??= load(source);
  loading.catch(() => {
    loading = undefined;
  });
  return loading;
}

async function load(url: string | URL | undefined): Promise<void> {
  let bytes: Bytes;
  try {
    url ??= ownFile() ?? ownUrl();
    bytes = await download(url);
  } catch (cause) {
    throw failure(url ? `loaded from ${url}` : 'found', cause, SERVE);
  }
  try {
    await init({ module_or_path: bytes });
  } catch (cause) {
    throw failure('started', cause, adviceOnStarting(bytes, cause));
  }
}

/** Under jsdom or happy-dom, Vitest may rewrite `ownUrl` to name a server that does not exist. */
function ownFile(): URL | undefined {
  const process = nodeProcess();
  if (!process?.getBuiltinModule) return undefined;
  // Not `import.meta.url`, for which webpack would put the builder's own path into the bundle.
  const path = `${(import.meta as { dirname?: string }).dirname}/wasm/replykeep_bg.wasm`;
  if (!process.getBuiltinModule('fs').existsSync(path)) return undefined;
  return process.getBuiltinModule('url').pathToFileURL(path);
}

function ownUrl(): string {
  // Bundlers look for this very expression, and emit the file that it names.
  const url = new URL('./wasm/replykeep_bg.wasm', import.meta.url);
  // Before version 8, Vite's dev server moves our JavaScript to its cache, and not this file.
  return String(url).replace(VITE_CACHE, '/node_modules/replykeep/dist/wasm/');
}

async function download(url: string | URL): Promise<Bytes> {
  const process = nodeProcess();
  // Node's fetch refuses file URLs, and an import of `fs` would trouble every bundler.
  if (process?.versions?.node && String(url).startsWith('file:')) {
    if (!process.getBuiltinModule) throw new Error('reading it takes Node 20.16 or later');
    return process.getBuiltinModule('fs').readFileSync(new URL(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  // Streaming compilation would refuse a wrong MIME type.
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (String.fromCharCode(...bytes.subarray(0, 4)) !== '\0asm') {
    throw new Error(`the answer is ${response.headers.get('content-type')}, not WebAssembly`);
  }
  return bytes;
}

function adviceOnStarting(bytes: Bytes, cause: unknown): string {
  if (typeof WebAssembly === 'undefined') return 'WebAssembly is turned off in this browser.';
  if (!WebAssembly.validate(bytes)) return 'It is damaged, or this browser is too old.';
  // A valid file fails to compile only where compiling is forbidden.
  if (cause instanceof WebAssembly.CompileError || cause instanceof EvalError) {
    return "Add 'wasm-unsafe-eval' to script-src in the Content-Security-Policy.";
  }
  return `It may be from another version. ${SERVE}`;
}

function failure(step: string, cause: unknown, advice: string): ChatError {
  const problem = `The WebAssembly file could not be ${step}: ${messageOf(cause)}.`;
  return new ChatError('wasm', `${problem} ${advice}`, { cause });
}
