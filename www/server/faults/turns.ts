import { randomUUID } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { turnBody, valid } from '../chat/requests.ts';
import type { FaultyStore } from './store.ts';
import type { Switchboard } from './switchboard.ts';

type Env = { Bindings: HttpBindings };

/** Goes in front of the chat routes, and mistreats their turns. */
export function turnFaults(faults: Switchboard, store: FaultyStore): Hono<Env> {
  const app = new Hono<Env>();

  app.post('/', valid('json', turnBody), async (c, next) => {
    const { id: thread, turnId, messages } = c.req.valid('json');
    if (turnId && faults.strikes('turnIdIgnored')) {
      const earlier = store.db.updateTable('turns').where('thread', '=', thread);
      await earlier.where('id', '=', turnId).set({ id: randomUUID() }).execute();
    }
    // The turn goes on and can be resumed, so that nothing is broken but the save.
    c.env.outgoing.once('close', () => {
      if (c.env.outgoing.writableEnded || !faults.strikes('dropOnDisconnect')) return;
      store.forsaken.add(`${thread} ${messages.findLast(({ role }) => role === 'user')?.id}`);
    });
    await next();
  });

  app.get('/:thread/stream', async (c, next) =>
    faults.strikes('resumeBroken') ? c.body(null, 204) : next(),
  );

  return app;
}
