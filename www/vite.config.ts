import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const dist = fileURLToPath(new URL('../dist', import.meta.url));

export default defineConfig({
  resolve: {
    // The page imports the package by name, as an app would, and gets this checkout's build.
    alias: [{ find: /^replykeep(\/\w+)?$/, replacement: `${dist}$1/index.js` }],
    dedupe: ['socket.io-client'],
  },
});
