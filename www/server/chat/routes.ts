import { convertToModelMessages, createUIMessageStreamResponse } from 'ai';
import { Hono } from 'hono';
import { pageQuery, row, stopBody, turnBody, valid } from './requests.ts';
import type { Row, Store } from './store.ts';
import type { Turns } from './turns.ts';

const GONE = { error: 'This has been deleted.' };

/** The whole HTTP contract, as `docs/http.md` describes it. */
export function chatRoutes(store: Store, turns: Turns): Hono {
  const app = new Hono();

  app.post('/', valid('json', turnBody), async (c) => {
    const { id: thread, store: shouldSave, ...body } = c.req.valid('json');
    const { messages, trigger, messageId, turnId } = body;
    const history = await convertToModelMessages(messages);
    if (store.isDeleted(thread)) return c.json(GONE, 410);
    // A repeat must change nothing: cutting the thread again would delete the edit's own reply.
    const repeated = turns.replay(thread, turnId);
    if (repeated) return createUIMessageStreamResponse({ stream: repeated });

    // A reply in last place is continued, and stored again when it ends.
    const last = messages.at(-1) as Row;
    const isPrompt = last.role === 'user';
    const isRegeneration = trigger === 'regenerate-message';
    if (shouldSave && isPrompt && !store.save(thread, last)) return c.json(GONE, 410);
    if (isPrompt && !isRegeneration && messageId === last.id) {
      turns.abandon(thread);
      if (shouldSave) store.deleteAfter(thread, last.id);
    }
    const promptId = messages.findLast(({ role }) => role === 'user')?.id;
    const request = { thread, turnId, promptId, messages, isRegeneration, shouldSave };
    return createUIMessageStreamResponse({ stream: turns.start(request, history) });
  });

  app.delete('/:thread', (c) => {
    turns.forget(c.req.param('thread'));
    store.deleteThread(c.req.param('thread'));
    return c.body(null, 204);
  });

  app.use('/:thread/*', async (c, next) =>
    store.isDeleted(c.req.param('thread')) ? c.json(GONE, 410) : next(),
  );

  app.get('/:thread/stream', (c) => {
    const stream = turns.resume(c.req.param('thread'));
    return stream ? createUIMessageStreamResponse({ stream }) : c.body(null, 204);
  });

  app.post('/:thread/stop', valid('json', stopBody), async (c) => {
    const { messageId, turnId } = c.req.valid('json');
    await turns.stop(c.req.param('thread'), messageId, turnId);
    return c.body(null, 204);
  });

  app.get('/:thread/messages', valid('query', pageQuery), (c) => {
    const { limit, before } = c.req.valid('query');
    const page = store.page(c.req.param('thread'), limit, before);
    return page ? c.json(page) : c.json({ error: '`before` names no row of this thread.' }, 400);
  });

  app.put('/:thread/messages/:id', valid('json', row), (c) => {
    const { thread, id } = c.req.param();
    const message = c.req.valid('json');
    if (message.id !== id) return c.json({ error: 'The ids in the URL and the row differ.' }, 400);
    const isAllowed = store.save(thread, message, c.req.query('after'));
    return isAllowed ? c.body(null, 204) : c.json(GONE, 410);
  });

  app.delete('/:thread/messages/:id', (c) => {
    store.deleteRow(c.req.param('thread'), c.req.param('id'));
    return c.body(null, 204);
  });

  return app;
}
