import { fileURLToPath } from 'node:url';
import { compile } from 'svelte/compiler';
import { defineConfig } from 'vitest/config';

const checkout = fileURLToPath(new URL('..', import.meta.url));

/** Finds the frameworks here, where the bindings in js/ would not look, and compiles Svelte. */
const frameworks = {
  name: 'frameworks',
  enforce: 'pre',
  resolveId(source, importer) {
    const isFramework = /^(ai|react|vue|svelte|@assistant-ui|assistant-stream)(\/|$)/.test(source);
    if (!isFramework || !importer?.startsWith(`${checkout}js/`)) return null;
    return this.resolve(source, `${checkout}tests/package.json`);
  },
  transform(source, filename, { ssr }) {
    if (!filename.endsWith('.svelte')) return null;
    return compile(source, { filename, generate: ssr ? 'server' : 'client' }).js;
  },
};

export default defineConfig({
  plugins: [frameworks],
  environments: { client: { resolve: { conditions: ['browser'] } } },
  // The checkout, not this folder: coverage only sees files under the root.
  root: checkout,
  cacheDir: 'tests/node_modules/.vite',
  test: {
    include: ['tests/node/js/**/*.test.ts'],
    setupFiles: ['tests/node/js/support/own-servers-only.ts'],
    // As it is for users, who have it in node_modules.
    server: { deps: { external: [/\/dist\//] } },
    // Tests wait on conditions, so long limits cost nothing until one fails.
    testTimeout: 30_000,
    expect: { poll: { interval: 5, timeout: 10_000 } },
    coverage: {
      provider: 'v8',
      include: ['js/**/*.ts'],
      // The `checker` suite runs js/tools/cli, as a process of its own.
      exclude: ['js/tools/cli/**', 'js/generated/**', 'js/wasm/**'],
      reporter: ['text'],
      thresholds: { lines: 80 },
    },
  },
});
