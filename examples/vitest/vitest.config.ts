import { defineConfig } from 'vitest/config';

// replykeep needs none of this, and works as well with the environments 'node' and 'happy-dom'.
export default defineConfig({
  test: {
    environment: 'jsdom',
    setupFiles: 'no-network.ts',
    testTimeout: 30_000,
    expect: { poll: { timeout: 10_000 } },
  },
});
