import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { row, rowPath, turnBody, valid } from '../chat/requests.ts';
import type { Store } from '../chat/store.ts';
import type { Page } from '../chat/thread.ts';
import type { Switchboard } from './switchboard.ts';

/** Goes in front of the chat routes, and mistreats the store. */
export function storageFaults(faults: Switchboard, store: Store): Hono {
  const app = new Hono();

  app.post('/', valid('json', turnBody), async (c, next) => {
    const { id, messages, trigger } = c.req.valid('json');
    if (trigger === 'regenerate-message' && faults.strikes('deleteFirst')) {
      await store.write(id, async (thread) => {
        const rows = await thread.rows();
        const prompt = rows.findIndex(({ id }) => id === messages.at(-1)?.id);
        for (const { id } of prompt < 0 ? [] : rows.slice(prompt + 1)) await thread.deleteRow(id);
      });
    }
    if (faults.strikes('wholesale')) {
      await store.write(id, async (thread) => {
        await thread.db.deleteFrom('messages').where('thread', '=', id).execute();
        for (const message of messages) await thread.save(message);
      });
    }
    await next();
  });

  app.put('/:thread/messages/:id', valid('param', rowPath), valid('json', row), async (c, next) => {
    const { thread, id } = c.req.valid('param');
    const message = c.req.valid('json');
    if (message.role === 'assistant') {
      if (faults.strikes('saveFails')) return c.json({ error: 'The database is locked.' }, 503);
      if (faults.strikes('saveIgnored') || faults.strikes('appendIgnored')) {
        return c.body(null, 204);
      }
    }
    if (faults.strikes('noTombstones')) {
      const tombstones = store.db.deleteFrom('messages').where('json', 'is', null);
      await tombstones.where('thread', '=', thread).execute();
    }
    if (!faults.active().includes('appendDoubles')) return next();
    const isRepeat = (await store.read(thread).rows()).some((stored) => stored.id === id);
    if (!isRepeat || !faults.strikes('appendDoubles')) return next();
    await store.write(thread, (rows) => rows.save({ ...message, id: randomUUID() }, id));
    return c.body(null, 204);
  });

  app.get('/:thread/messages', async (c, next) => {
    await next();
    if (!c.res.ok || c.req.query('before')) return;
    const page: Page = await c.res.clone().json();
    if (page.messages.at(-1)?.role === 'assistant' && faults.strikes('staleRead')) {
      c.res = Response.json({ ...page, messages: page.messages.slice(0, -1) });
    }
  });

  return app;
}
