// An empty page on which `import('replykeep/…')` gives the built package, bundled as in an app.

import { existsSync, readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { build } from 'esbuild';
import { listen } from '../../../www/doubles/double.ts';

const checkout = resolve(import.meta.dirname, '../../..');
const WASM = '/dist/wasm/replykeep_bg.wasm';

function builtExports() {
  const { exports } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  const modules = Object.entries(exports)
    .filter(([, target]) => target.default && existsSync(join(checkout, target.default)))
    .map(([name, target]) => [`replykeep${name.slice(1)}`, target.default.slice(1)]);
  return { ...Object.fromEntries(modules), 'socket.io-client': '/dist/socket.io.js' };
}

async function bundle({ 'socket.io-client': _, ...modules }) {
  const entries = Object.values(modules).map((path) => [path.slice(6, -3), `.${path}`]);
  const { outputFiles } = await build({
    absWorkingDir: checkout,
    entryPoints: { ...Object.fromEntries(entries), 'socket.io': 'socket.io-client' },
    outdir: 'dist',
    allowOverwrite: true,
    write: false,
    bundle: true,
    external: ['react', 'vue', 'svelte', 'ai', '@assistant-ui/*', 'assistant-stream'],
    splitting: true,
    format: 'esm',
  });
  return outputFiles.map(({ path, text }) => [`/${relative(checkout, path)}`, text]);
}

export async function serveSite() {
  const imports = builtExports();
  const files = new Map([...(await bundle(imports)), [WASM, readFileSync(join(checkout, WASM))]]);
  const page = `<!doctype html><link rel="icon" href="data:,">
    <script type="importmap">${JSON.stringify({ imports })}</script>`;
  return listen({
    handle({ url: { pathname } }, response) {
      const file = files.get(pathname);
      const fileType = pathname === WASM ? 'application/wasm' : 'text/javascript';
      response.writeHead(200, { 'content-type': file ? fileType : 'text/html' }).end(file ?? page);
    },
  });
}
