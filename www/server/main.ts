// The demo: the chat API behind its fault switches, the page, and the doubles.

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { startDoubles } from './doubles.ts';
import { chooseModel } from './models/choose.ts';
import { WORD_MS } from './models/scripted.ts';
import { startServer } from './server.ts';
import { doublesFileOf, failToStart, readSettings } from './settings.ts';

async function main(): Promise<void> {
  const settings = readSettings(process.argv.slice(2), process.env);
  const site = join(dirname(import.meta.dirname), 'dist');
  if (!existsSync(site)) throw new Error('The page is not built. Run scripts/demo.');
  const model = chooseModel(process.env);
  const { systems } = await startDoubles(WORD_MS, doublesFileOf(settings.database));
  const server = await startServer({ ...settings, model, site, systems });
  console.log(`The replykeep demo is at ${server.url} (model: ${model.modelId})`);
}

main().catch((error) => failToStart('The demo', error));
