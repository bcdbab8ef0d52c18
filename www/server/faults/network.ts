import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import type { Row } from '../chat/rows.ts';
import type { Store } from '../chat/store.ts';
import { DELTAS_BEFORE_FAULT, type Switchboard } from './switchboard.ts';

type Env = { Bindings: HttpBindings };
type Cut = (controller: TransformStreamDefaultController) => void;

/** Goes in front of the chat routes, and mistreats their connections. */
export function networkFaults(faults: Switchboard, store: Store): Hono<Env> {
  const app = new Hono<Env>();

  app.use(async (c, next) => {
    // Browsers silently repeat a request that fails on a reused connection, hiding the fault.
    c.env.outgoing.shouldKeepAlive = false;
    if (faults.strikes('unreachable')) return hangUp(c);
    const closed = new AbortController();
    c.env.outgoing.once('close', () => closed.abort());
    faults.switched('unreachable', 'on', closed.signal).then(() => {
      if (!closed.signal.aborted) hangUp(c);
    });
    await next();
  });

  app.put('/:thread/messages/:id', async (c, next) => {
    await next();
    const isReply = c.res.ok && (await c.req.json<Row>()).role === 'assistant';
    if (isReply && faults.strikes('saveResponseLost')) hangUp(c);
  });

  app.post('/', async (c, next) => {
    await next();
    if (!c.res.ok || !c.res.body) return;
    if (faults.strikes('promptResponseLost')) return void hangUp(c);
    const cut = chooseCut(c, (await c.req.json<{ id: string }>()).id);
    if (cut) c.res = new Response(c.res.body.pipeThrough(cutMidReply(cut)), c.res);
  });

  function chooseCut(c: Context<Env>, thread: string): Cut | undefined {
    if (faults.strikes('connectionReset')) return () => hangUp(c);
    if (faults.strikes('bodyEndsEarly')) return (controller) => controller.terminate();
    if (faults.strikes('silence')) return () => {};
    if (!faults.strikes('turnLost')) return undefined;
    return async () => {
      await store.db.deleteFrom('turns').where('thread', '=', thread).execute();
      hangUp(c);
    };
  }

  return app;
}

function hangUp(c: Context<Env>): Response {
  c.env.incoming.socket.resetAndDestroy();
  return RESPONSE_ALREADY_SENT;
}

/** Lets the start of a reply through, then calls `cut` and passes nothing more, not even the end. */
function cutMidReply(cut: Cut): TransformStream<Uint8Array, Uint8Array> {
  let deltas = 0;
  return new TransformStream({
    transform(event, controller) {
      if (Buffer.from(event).includes('"type":"text-delta"')) deltas += 1;
      if (deltas <= DELTAS_BEFORE_FAULT) return controller.enqueue(event);
      cut(controller);
      return new Promise(() => {});
    },
  });
}
