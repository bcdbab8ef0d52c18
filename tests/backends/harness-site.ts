// An empty page on which `import('replykeep/…')` gives the built package.

import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { listen } from '../../www/doubles/double.ts';

const checkout = new URL('../../', import.meta.url);
const TYPES = { '.js': 'text/javascript', '.wasm': 'application/wasm' };
const SOCKET_IO = '/node_modules/socket.io-client/dist/socket.io.esm.min.js';

async function importMap() {
  const { exports } = JSON.parse(await readFile(new URL('package.json', checkout), 'utf8'));
  const imports = { 'socket.io-client': SOCKET_IO };
  for (const [name, target] of Object.entries(exports)) {
    if (target.default) imports[`replykeep${name.slice(1)}`] = target.default.slice(1);
  }
  return JSON.stringify({ imports });
}

export async function serveSite() {
  const page = `<!doctype html><link rel="icon" href="data:,">
    <script type="importmap">${await importMap()}</script>`;
  return listen({
    async handle({ url: { pathname } }, response) {
      if (!pathname.startsWith('/dist/') && pathname !== SOCKET_IO) {
        return response.writeHead(200, { 'content-type': 'text/html' }).end(page);
      }
      const file = await readFile(new URL(`.${pathname}`, checkout));
      response.writeHead(200, { 'content-type': TYPES[extname(pathname)] }).end(file);
    },
  });
}
