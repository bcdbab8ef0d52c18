import { Hono } from 'hono';
import { z } from 'zod';
import { valid } from './chat/requests.ts';
import type { Store } from './chat/store.ts';
import { FAULT_NAMES, type Switchboard } from './faults/switchboard.ts';
import type { Model } from './models/text-model.ts';

const faultSettings = z.partialRecord(z.enum(FAULT_NAMES), z.boolean().or(z.int().nonnegative()));

/** What the demo page shows beside the chat. No fault touches these routes. */
export function controlRoutes(store: Store, faults: Switchboard, model: Model): Hono {
  const app = new Hono();

  app.get('/model', (c) =>
    c.json({ name: model.modelId, isScripted: model.provider === 'replykeep-demo' }),
  );

  app.get('/threads/:thread', (c) =>
    c.json({ rows: store.rows(c.req.param('thread')), faults: faults.active() }),
  );

  app.patch('/faults', valid('json', faultSettings), (c) => {
    faults.set(c.req.valid('json'));
    return c.body(null, 204);
  });

  return app;
}
