import { randomUUID } from 'node:crypto';
import { convertToModelMessages, createUIMessageStreamResponse } from 'ai';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { type Authorise, authorise } from './authorise.ts';
import {
  pageQuery,
  row,
  rowPath,
  saveQuery,
  stopBody,
  threadPath,
  turnBody,
  valid,
} from './requests.ts';
import type { Row } from './rows.ts';
import { Gone, type Store } from './store.ts';
import type { Turns } from './turns.ts';

const FORBIDDEN = { error: 'You may not use this thread.' };

/** The whole HTTP contract, as `docs/http.md` describes it. */
export function chatRoutes(store: Store, turns: Turns, mayUse: Authorise = authorise): Hono {
  const app = new Hono();

  app.post('/', valid('json', turnBody), async (c) => {
    const { id: thread, messages, trigger, messageId, turnId, ...body } = c.req.valid('json');
    if (!(await mayUse(c.req.raw, thread))) return c.json(FORBIDDEN, 403);
    const history = await convertToModelMessages(messages).catch(({ message }) => {
      throw new HTTPException(400, { message });
    });
    const last = messages.at(-1) as Row;
    const isPrompt = last.role === 'user';
    const isRegeneration = trigger === 'regenerate-message';
    const plan = {
      promptId: messages.findLast(({ role }) => role === 'user')?.id,
      continued: isPrompt ? undefined : last,
      isRegeneration,
      shouldSave: body.store,
    };
    const isEdit = !isRegeneration && messageId === last.id;
    const prompt = isPrompt ? { row: last, isEdit } : undefined;
    const stream = await turns.start({ thread, id: turnId ?? randomUUID(), plan }, history, prompt);
    return createUIMessageStreamResponse({ stream });
  });

  app.all('/:thread/*', valid('param', threadPath), async (c, next) =>
    (await mayUse(c.req.raw, c.req.valid('param').thread)) ? next() : c.json(FORBIDDEN, 403),
  );

  app.delete('/:thread', async (c) => {
    await turns.deleteThread(c.req.param('thread'));
    return c.body(null, 204);
  });

  app.use('/:thread/*', async (c, next) => {
    if (await store.isDeleted(c.req.param('thread'))) throw new Gone();
    await next();
  });

  app.get('/:thread/stream', async (c) => {
    const stream = await turns.resume(c.req.param('thread'));
    return stream ? createUIMessageStreamResponse({ stream }) : c.body(null, 204);
  });

  app.post('/:thread/stop', valid('json', stopBody), async (c) => {
    const { messageId, turnId } = c.req.valid('json');
    await turns.stop(c.req.param('thread'), messageId, turnId);
    return c.body(null, 204);
  });

  app.get('/:thread/messages', valid('query', pageQuery), async (c) => {
    const { limit, before } = c.req.valid('query');
    const page = await store.read(c.req.param('thread')).page(limit, before);
    return page ? c.json(page) : c.json({ error: '`before` names no row of this thread.' }, 400);
  });

  app.put('/:thread/messages/:id', valid('query', saveQuery), valid('json', row), async (c) => {
    const { thread, id } = c.req.param();
    const message = c.req.valid('json');
    if (message.id !== id) return c.json({ error: 'The ids in the URL and the row differ.' }, 400);
    const { after } = c.req.valid('query');
    if (!(await store.write(thread, (rows) => rows.save(message, after)))) throw new Gone();
    return c.body(null, 204);
  });

  app.delete('/:thread/messages/:id', valid('param', rowPath), async (c) => {
    const { thread, id } = c.req.valid('param');
    await store.write(thread, (rows) => rows.deleteRow(id));
    return c.body(null, 204);
  });

  return app;
}
