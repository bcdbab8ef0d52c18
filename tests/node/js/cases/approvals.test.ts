// A call that awaits approval, on a server that takes only the last message and keeps the rest.

import { describe, expect, test } from 'vitest';
import { settle } from './support/clock.ts';
import { confirmed } from './support/messages.ts';
import { fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { APPROVAL } from './support/turn.ts';
import { status } from './support/wire.ts';

const isOpen = ({ parts }) => parts.some(({ state }) => state === 'approval-requested');

describe.each([
  ['that only it writes to', (server) => ({ loadMessages: server.loadMessages })],
  ['that we may write to', () => ({ savedBy: 'both' })],
])('in a store %s', (_, options) => {
  async function askForApproval() {
    const server = fakeServer({ replies: [['May I pay? ', APPROVAL]] });
    server.on.start = (request) => {
      for (const message of request.body.messages.slice(0, -1)) server.put('t1', message);
      if (server.rows().some(isOpen)) return status(400, 'A tool call has no result.');
      return server.usual.start(request);
    };
    const tab = await openTab(server.backend({ history: 'last', ...options(server) }));
    await tab.send('Pay the bill.');
    return { server, tab };
  }

  const deny = (tab) => tab.act('addToolApprovalResponse', { id: 'approval-1', approved: false });

  test('a denial is confirmed only if the store has it', async () => {
    const { server, tab } = await askForApproval();
    await deny(tab);
    expect(tab.last().save.state === 'confirmed').toBe(!server.rows().some(isOpen));
  });

  test.each([
    ['denied', (tab) => deny(tab).then(() => tab)],
    ['denied before a reload', (tab) => deny(tab).then(() => tab.reload())],
    ['ignored', (tab) => tab],
  ])('the next prompts work after the call was %s', async (_, answer) => {
    const { server, tab: first } = await askForApproval();
    const tab = await answer(first);
    await tab.send('Never mind.', 'Thanks.');
    await settle();
    expect(tab.texts().slice(2)).toEqual(['Never mind.', 'Reply 2', 'Thanks.', 'Reply 3']);
    expect(server.rows().some(isOpen)).toBe(false);
    expect(tab.states()).toEqual(confirmed(6));
    expect(server.posted().at(-1)).toEqual(['Thanks.']);
  });
});
