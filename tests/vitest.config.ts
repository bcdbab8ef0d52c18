import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // The checkout, not this folder: coverage only sees files under the root.
  root: fileURLToPath(new URL('..', import.meta.url)),
  cacheDir: 'tests/node_modules/.vite',
  test: {
    include: ['tests/js/**/*.test.ts'],
    // Tests wait on conditions, so long limits cost nothing until one fails.
    testTimeout: 30_000,
    expect: { poll: { interval: 5, timeout: 10_000 } },
    coverage: {
      provider: 'v8',
      include: ['js/**/*.ts'],
      exclude: ['js/generated/**', 'js/wasm/**'],
      reporter: ['text'],
      thresholds: { lines: 80 },
    },
  },
});
