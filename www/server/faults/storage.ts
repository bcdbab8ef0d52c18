import { Hono } from 'hono';
import { row, turnBody, valid } from '../chat/requests.ts';
import type { Page, Store } from '../chat/store.ts';
import type { SaveReply } from '../chat/turns.ts';
import type { Switchboard } from './switchboard.ts';

const LATE_MS = 8000;

/** Spoils the server's own save of a reply. The stream has said `finish` by then. */
export function withSaveFaults(faults: Switchboard, save: SaveReply): SaveReply {
  return (...reply) => {
    if (faults.strikes('replyNotStored')) return;
    if (faults.strikes('saveFails') || faults.strikes('saveIgnored')) return;
    if (!faults.strikes('saveLate')) return save(...reply);
    faults.switched('saveLate', 'off', AbortSignal.timeout(LATE_MS)).then(() => save(...reply));
  };
}

/** Goes in front of the chat routes, and mistreats the store. */
export function storageFaults(faults: Switchboard, store: Store): Hono {
  const app = new Hono();

  app.post('/', valid('json', turnBody), (c, next) => {
    const { id: thread, messages, trigger } = c.req.valid('json');
    if (trigger === 'regenerate-message' && faults.strikes('deleteFirst')) {
      const rows = store.rows(thread);
      const prompt = rows.findIndex(({ id }) => id === messages.at(-1)?.id);
      for (const { id } of prompt < 0 ? [] : rows.slice(prompt + 1)) store.deleteRow(thread, id);
    }
    if (faults.strikes('wholesale')) store.overwrite(thread, messages);
    return next();
  });

  app.put('/:thread/messages/:id', valid('json', row), async (c, next) => {
    if (c.req.valid('json').role !== 'assistant') return next();
    if (faults.strikes('saveFails')) return c.json({ error: 'The database is locked.' }, 503);
    return faults.strikes('saveIgnored') ? c.body(null, 204) : next();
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
