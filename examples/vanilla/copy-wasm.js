import { copyFileSync } from 'node:fs';

copyFileSync(new URL(import.meta.resolve('replykeep/replykeep.wasm')), 'dist/replykeep.wasm');
