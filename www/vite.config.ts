import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import manifest from '../package.json' with { type: 'json' };

// The page imports the package by name, as an app would, and gets this checkout's build.
const alias = Object.entries(manifest.exports).map(([path, target]) => {
  const file = typeof target === 'string' ? target : target.default;
  return {
    find: new RegExp(`^replykeep${path.slice(1)}$`),
    replacement: fileURLToPath(new URL(`../${file}`, import.meta.url)),
  };
});

export default defineConfig({
  resolve: { alias, dedupe: ['socket.io-client'] },
});
