import { HttpAgent } from '@ag-ui/client';

/** What the real AG-UI client posts after a run whose response is `body`. */
export async function nextRunOf(body, initialState = {}) {
  let posted = null;
  const fetch = async (_url, init) => {
    posted = JSON.parse(init.body);
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  };
  const agent = new HttpAgent({ url: '/api/chat', fetch, initialState });
  await agent.runAgent().catch(() => {});
  const resume = agent.pendingInterrupts.map(({ id }) => ({
    interruptId: id,
    status: 'cancelled',
  }));
  await agent.runAgent({ resume }).catch(() => {});
  return posted;
}

export const bodyOf = (events) => events.map((it) => `data: ${JSON.stringify(it)}\n\n`).join('');
