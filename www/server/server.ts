import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { chatRoutes } from './chat/routes.ts';
import { Store } from './chat/store.ts';
import { type SaveReply, Turns } from './chat/turns.ts';
import { type Controls, controlRoutes, exampleControls } from './controls.ts';
import { withModelFaults } from './faults/model.ts';
import { networkFaults } from './faults/network.ts';
import { stockRoute } from './faults/stock-route.ts';
import { storageFaults, withSaveFaults } from './faults/storage.ts';
import { Switchboard } from './faults/switchboard.ts';
import type { Model } from './models/text-model.ts';

export interface ServerOptions {
  model: Model;
  /** The SQLite file. By default the store is in memory. */
  database?: string;
  /** By default, any free port. */
  port?: number;
  /** A folder of static files to serve. */
  site?: string;
  /** Other chat systems that the demo page may look into, by name. */
  systems?: Record<string, Controls>;
}

export interface ExampleServer {
  url: string;
  store: Store;
  faults: Switchboard;
  close(): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<ExampleServer> {
  const { database = ':memory:', port = 0, site } = options;
  const faults = new Switchboard();
  const store = new Store(database);
  const model = withModelFaults(faults, options.model);
  const saveReply: SaveReply = (thread, reply, promptId) => store.save(thread, reply, promptId);
  const turns = new Turns(model, withSaveFaults(faults, saveReply));

  const app = new Hono();
  // There is no login, so another site must not get in by pointing its own name at this machine.
  app.use(async (c, next) =>
    ['127.0.0.1', 'localhost'].includes(new URL(c.req.url).hostname)
      ? next()
      : c.json({ error: 'This server answers only as 127.0.0.1 or localhost.' }, 403),
  );
  app.route('/api/chat', networkFaults(faults, turns));
  app.route('/api/chat', stockRoute(faults, model));
  app.route('/api/chat', storageFaults(faults, store));
  app.route('/api/chat', chatRoutes(store, turns));
  const systems = { ...options.systems, example: exampleControls(store, faults, options.model) };
  for (const [name, controls] of Object.entries(systems)) {
    app.route(`/demo/${name}`, controlRoutes(controls));
  }
  if (site) app.use(serveStatic({ root: site }));

  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port }) as Server;
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    store,
    faults,
    async close() {
      server.close().closeAllConnections();
      turns.forget();
      await once(server, 'close');
    },
  };
}
