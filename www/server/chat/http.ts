import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { MAX_BODY_BYTES } from './requests.ts';
import { Gone } from './store.ts';

/** An app that limits the size of requests, and answers every error with JSON. */
export function createApp(): Hono {
  const tooLarge = { error: `A request may have at most ${MAX_BODY_BYTES} bytes.` };
  return new Hono()
    .use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.json(tooLarge, 413) }))
    .onError((error, c) => {
      if (error instanceof Gone) return c.json({ error: 'This has been deleted.' }, 410);
      if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
      console.error('A request failed:', error);
      return c.json({ error: 'The server failed. Try again.' }, 500);
    });
}

export interface Listener {
  url: string;
  close(): Promise<void>;
}

/** Serves on loopback. Port 0 is any free one. */
export async function listen(app: Hono, port: number): Promise<Listener> {
  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port }) as Server;
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
