import { serveStatic } from '@hono/node-server/serve-static';
import { type Authorise, isLocal } from './chat/authorise.ts';
import { openDatabase } from './chat/database.ts';
import { createApp, listen } from './chat/http.ts';
import { redisRelay } from './chat/redis-relay.ts';
import { chatRoutes } from './chat/routes.ts';
import type { Timing } from './chat/run.ts';
import { Turns } from './chat/turns.ts';
import { type Controls, controlRoutes, exampleControls } from './controls.ts';
import { withModelFaults } from './faults/model.ts';
import { networkFaults } from './faults/network.ts';
import { stockRoute } from './faults/stock-route.ts';
import { storageFaults } from './faults/storage.ts';
import { FaultyStore } from './faults/store.ts';
import { Switchboard } from './faults/switchboard.ts';
import { turnFaults } from './faults/turns.ts';
import type { Model } from './models/text-model.ts';
import { Peephole } from './peephole.ts';
import { sourceOf } from './settings.ts';

export interface ServerOptions extends Partial<Timing> {
  model: Model;
  /** A SQLite file, or the URL of a PostgreSQL database. By default the store is in memory. */
  database?: string;
  /** The URL of the Redis that this instance shares with others. */
  redis?: string;
  authorise?: Authorise;
  /** By default, any free port. */
  port?: number;
  /** A folder of static files to serve. */
  site?: string;
  /** Other chat systems that the demo page may look into, by name. */
  systems?: Record<string, Controls>;
}

export interface ExampleServer {
  url: string;
  /** For SQLite only. `GET /demo/example/threads/{thread}` shows the rows of either database. */
  store: Peephole;
  faults: Switchboard;
  close(): Promise<void>;
}

/** The chat API as the demo and the tests use it: behind fault switches, and with a back door. */
export async function startServer(options: ServerOptions): Promise<ExampleServer> {
  const { database = ':memory:', redis, port = 0, site, checkpointMs, leaseMs } = options;
  const faults = new Switchboard();
  const source = sourceOf(database);
  const peephole = new Peephole(source);
  const store = new FaultyStore(await openDatabase(source), faults);
  store.onChange = (thread) => peephole.onChange(thread);
  const model = withModelFaults(faults, options.model);
  const relay = redis ? await redisRelay(redis) : undefined;
  const turns = new Turns({ model, store, relay, checkpointMs, leaseMs });

  const app = createApp();
  app.use(async (c, next) =>
    isLocal(c.req.raw)
      ? next()
      : c.json({ error: 'This server answers only as 127.0.0.1 or localhost.' }, 403),
  );
  app.route('/api/chat', networkFaults(faults, store));
  app.route('/api/chat', stockRoute(faults, model));
  app.route('/api/chat', turnFaults(faults, store));
  app.route('/api/chat', storageFaults(faults, store));
  app.route('/api/chat', chatRoutes(store, turns, options.authorise));
  const systems = { ...options.systems, example: exampleControls(store, faults, options.model) };
  for (const [name, controls] of Object.entries(systems)) {
    app.route(`/demo/${name}`, controlRoutes(controls));
  }
  if (site) app.use(serveStatic({ root: site }));

  const listener = await listen(app, port);
  let closed: Promise<void> | undefined;
  async function close(): Promise<void> {
    await listener.close();
    await turns.close();
    await store.close();
  }
  return { url: listener.url, store: peephole, faults, close: () => (closed ??= close()) };
}
