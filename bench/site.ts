import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { bundle, wasmPath } from './bundle.ts';

export interface Site extends Disposable {
  origin: string;
}

interface SiteOptions {
  /** The source of each page's script, by the page's name. */
  scripts: Record<string, string>;
  keepsNames?: boolean;
  /** Takes the requests under `/api/`. */
  api?: RequestListener;
}

/** Serves each page at `/NAME` on loopback. */
export async function serve({ scripts, keepsNames, api }: SiteOptions): Promise<Site> {
  const files = new Map<string, [type: string, body: string | Buffer]>();
  files.set('/replykeep.wasm', ['application/wasm', await readFile(wasmPath(keepsNames))]);
  for (const [name, source] of Object.entries(scripts)) {
    const script = `<script type="module" src="/${name}.js"></script>`;
    files.set(`/${name}`, [
      'text/html',
      `<!doctype html><link rel="icon" href="data:,"><body>${script}`,
    ]);
    files.set(`/${name}.js`, ['text/javascript', await bundle(source, { keepsNames })]);
  }
  const server = createServer((request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    if (api && path.startsWith('/api/')) return api(request, response);
    const [type, body] = files.get(path) ?? ['text/plain'];
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-store' };
    response.writeHead(body ? 200 : 404, headers).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
