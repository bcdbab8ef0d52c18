import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { startDoubles } from './doubles.ts';
import { chooseModel } from './models/choose.ts';
import { startServer } from './server.ts';

const www = dirname(import.meta.dirname);

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      port: { type: 'string', default: '4173' },
      database: { type: 'string', default: join(www, 'data', 'chat.sqlite') },
    },
  });
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65535) {
    throw new Error('--port takes a number from 0 to 65535.');
  }
  const site = join(www, 'dist');
  if (!existsSync(site)) throw new Error('The page is not built. Run scripts/demo.');
  const model = chooseModel(process.env);
  mkdirSync(dirname(values.database), { recursive: true });
  const { systems } = await startDoubles();
  const server = await startServer({ ...values, port: Number(values.port), model, site, systems });
  console.log(`The replykeep demo is at ${server.url} (model: ${model.modelId})`);
}

main().catch((error: NodeJS.ErrnoException) => {
  const advice = error.code === 'EADDRINUSE' ? '. Choose another with --port.' : '';
  console.error(`The demo could not start: ${error.message}${advice}`);
  process.exit(1);
});
