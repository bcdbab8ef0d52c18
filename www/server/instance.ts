// The chat API alone, with no page and no faults. Start it once for each instance.

import { openDatabase } from './chat/database.ts';
import { createApp, listen } from './chat/http.ts';
import { redisRelay } from './chat/redis-relay.ts';
import { chatRoutes } from './chat/routes.ts';
import { Store } from './chat/store.ts';
import { Turns } from './chat/turns.ts';
import { chooseModel } from './models/choose.ts';
import { failToStart, readSettings, sourceOf } from './settings.ts';

async function main(): Promise<void> {
  const { port, database, redis } = readSettings(process.argv.slice(2), process.env);
  const model = chooseModel(process.env);
  const store = new Store(await openDatabase(sourceOf(database)));
  const turns = new Turns({ model, store, relay: redis ? await redisRelay(redis) : undefined });
  const server = await listen(createApp().route('/api/chat', chatRoutes(store, turns)), port);
  console.log(`The chat API is at ${server.url}/api/chat (model: ${model.modelId})`);

  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, async () => {
      await server.close();
      await turns.close();
      process.exit();
    });
  }
}

main().catch((error) => failToStart('The server', error));
