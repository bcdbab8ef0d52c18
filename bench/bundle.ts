import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';

const DIST = join(import.meta.dirname, '../dist');
/** `scripts/bench --profile` leaves a build here that still has the names of its functions. */
const NAMED = join(import.meta.dirname, 'out/named');

interface Options {
  keepsNames?: boolean;
}

const namedGlue: Plugin = {
  name: 'named-glue',
  setup: (it) =>
    it.onResolve({ filter: /wasm\/replykeep\.js$/ }, () => ({ path: join(NAMED, 'replykeep.js') })),
};

export function wasmPath(keepsNames = false): string {
  return join(keepsNames ? NAMED : join(DIST, 'wasm'), 'replykeep_bg.wasm');
}

/** Bundles a module as an app would for production. Its imports start from this folder. */
export async function bundle(contents: string, options: Options = {}): Promise<string> {
  const { keepsNames } = options;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    write: false,
    format: 'esm',
    minify: !keepsNames,
    define: { 'process.env.NODE_ENV': '"production"' },
    tsconfigRaw: {},
    alias: {
      replykeep: join(DIST, 'index.js'),
      'replykeep/react': join(DIST, 'frameworks/react/index.js'),
    },
    nodePaths: [join(import.meta.dirname, 'node_modules')],
    plugins: keepsNames ? [namedGlue] : [],
  });
  return outputFiles.map((file) => file.text).join('');
}
