// The store has other rows for a turn than one prompt and one reply under the ids that we know.

import { describe, expect, test } from 'vitest';
import { RUN_FINISHED, RUN_STARTED, textEvents } from './support/ag-ui.ts';
import { SECOND, until } from './support/clock.ts';
import { confirmed, row, textOf, timesIn } from './support/messages.ts';
import { fakeServer } from './support/server.ts';
import { openTab } from './support/tab.ts';
import { serverTool, startTurn } from './support/turn.ts';
import { play, status } from './support/wire.ts';

function rowPerStep(message) {
  if (message.role === 'user') return message;
  const steps = [];
  for (const part of message.parts) {
    if (part.type === 'step-start') steps.push([]);
    else steps.at(-1).push(part);
  }
  return steps.map((parts, n) => ({
    ...message,
    id: n ? `${message.id}-${n}` : message.id,
    parts,
  }));
}

describe.each([
  ['text before its call', ['Let me check. ', serverTool(), 'It is noon.']],
  ['no text before its call', [serverTool(), 'It is noon.']],
])('a reply with %s, stored as a row for each step,', (_, script) => {
  const whole = script.filter((step) => typeof step === 'string').join('');

  for (const [ids, ownIds] of [
    ["the first row's id", false],
    ['no id', true],
  ]) {
    test(`is one reply everywhere, if its stream has ${ids}`, async () => {
      const server = fakeServer({ ownIds, keep: rowPerStep, replies: [script] });
      const tab = await openTab(server.backend());
      await tab.send('What time is it?');
      expect(tab.texts()).toEqual(['What time is it?', whole]);
      expect(tab.states()).toEqual(confirmed(2));
      await tab.send('Thanks.');
      expect(server.posted().at(-1).join('')).toBe(`What time is it?${whole}Thanks.`);

      const elsewhere = await tab.moveToNewDevice();
      expect(elsewhere.texts()).toEqual(['What time is it?', whole, 'Thanks.', 'Reply 2']);
      expect(elsewhere.states()).toEqual(confirmed(4));
    });
  }
});

describe('a reply that is stored as a row for each of three steps', () => {
  const SCRIPT = ['First. ', serverTool(), 'Second. ', serverTool(), 'Third.'];
  const TURN = ['One', 'First. Second. Third.'];

  async function afterOneTurn(habits = {}, options = {}) {
    const server = fakeServer({ keep: rowPerStep, replies: [SCRIPT], ...habits });
    const tab = await openTab(server.backend(), options);
    await tab.send('One');
    return { server, tab };
  }

  test('is one reply though the rows have no calls', async () => {
    const textOnly = (each) => ({ ...each, parts: each.parts.filter(({ text }) => text) });
    const keep = (message) => [rowPerStep(message)].flat().map(textOnly);
    const replies = [['One done. ', serverTool(), 'Two ', serverTool(), 'done.']];
    const { tab } = await afterOneTurn({ keep, replies, ownIds: true });
    expect(tab.texts()).toEqual(['One', 'One done. Two done.']);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test('is one reply if its stream has the id of the last row', async () => {
    const keep = (message) =>
      [rowPerStep(message)].flat().map((each, n, all) => ({ ...each, id: all.at(-1 - n).id }));
    const { tab } = await afterOneTurn({ keep });
    expect(tab.texts()).toEqual(TURN);
    expect(tab.states()).toEqual(confirmed(2));
  });

  test('stays one reply as a window moves over it', async () => {
    const { tab } = await afterOneTurn({ page: (rows) => rows.slice(-4) });
    await tab.send('Two');
    const later = await tab.reload();
    await later.act('refetch');
    expect(later.texts()).toEqual([...TURN, 'Two', 'Reply 2']);
    expect(later.states()).toEqual(confirmed(4));
  });

  test('is joined across pages on a new device', async () => {
    const { tab } = await afterOneTurn({}, { settings: { pageSize: 2 } });
    const elsewhere = await tab.moveToNewDevice();
    await elsewhere.act('loadOlder');
    expect(elsewhere.texts()).toEqual(TURN);
    expect(elsewhere.snapshot().missing).toEqual([]);
  });

  test('is one reply if it was stopped in its first, and the server went on', async () => {
    const server = fakeServer({ keep: rowPerStep, replies: [SCRIPT.with(1, serverTool(SECOND))] });
    server.on.stop = () => status(404);
    const tab = await openTab(server.backend());
    tab.chat.sendMessage('One');
    await until(() => tab.message('First. '));
    await tab.act('stop');
    await tab.act('refetch');
    expect(tab.texts()).toEqual(TURN);
  });

  test('keeps its order if its prompt is stored after it', async () => {
    const { server, tab } = await afterOneTurn();
    server.rows().push(server.rows().shift());
    await tab.act('refetch');
    expect(tab.texts()).toContain(TURN[1]);
  });

  test('leaves a notice after it apart', async () => {
    const { server, tab } = await afterOneTurn();
    server.rows().push(row('notice', 'assistant', 'Your export is ready.'));
    await tab.act('refetch');
    expect(tab.texts()).toEqual([...TURN, 'Your export is ready.']);
    expect((await tab.moveToNewDevice()).texts()).toEqual([...TURN, 'Your export is ready.']);
  });

  test('takes all its rows along when it is discarded', async () => {
    const { server, tab } = await afterOneTurn({ savedBy: 'both' });
    await tab.act('discard', tab.last().id);
    expect([tab.texts(), server.texts()]).toEqual([['One'], ['One']]);
  });

  test('is kept whole, as missing, if the store loses its last row', async () => {
    const { server, tab } = await afterOneTurn();
    server.rows().pop();
    await tab.act('refetch');
    expect(tab.snapshot().missing.map(textOf)).toEqual([TURN[1]]);
  });

  test('is not doubled by a server that puts the posted reply in its first row', async () => {
    const { server, tab } = await afterOneTurn();
    await tab.send('Two');
    server.rows()[1] = server.got('start').at(-1).body.messages[1];
    await tab.act('refetch');
    expect(tab.texts()).toEqual([...TURN, 'Two', 'Reply 2']);
  });
});

test("an AG-UI request names a reply by its row's id", async () => {
  const server = fakeServer();
  server.on.start = (request) => {
    for (const { id, role, content } of request.body.messages) {
      server.put('t1', row(id, role, content));
    }
    const turn = server.got('start').length;
    server.put('t1', row(`stored-${turn}`, 'assistant', `Reply ${turn}`));
    const reply = textEvents(`streamed-${turn}`, `Reply ${turn}`);
    return play(request, [RUN_STARTED, ...reply, RUN_FINISHED]);
  };
  const tab = await openTab(server.backend({ format: 'ag-ui' }));
  await tab.send('One', 'Two');
  expect(server.texts()).toEqual(['One', 'Reply 1', 'Two', 'Reply 2']);
  expect(tab.texts()).toEqual(server.texts());
});

describe('a reply that has ended with a call', () => {
  const replies = [['Exporting. ', serverTool()]];

  test('is not joined by a notice', async () => {
    const server = fakeServer({ replies });
    const tab = await openTab(server.backend());
    await tab.send('One');
    server.rows().push(row('notice', 'assistant', 'Your export is ready.'));
    await tab.act('refetch');
    expect(tab.texts()).toEqual(['One', 'Exporting. ', 'Your export is ready.']);
  });

  test('is not joined by the next reply, once the prompt between them is deleted', async () => {
    const server = fakeServer({ replies });
    const first = await openTab(server.backend());
    await first.send('One', 'Two');
    const tab = await first.moveToNewDevice();
    server.rows().splice(2, 1);
    await tab.act('refetch');
    expect(tab.texts()).toEqual(['One', 'Exporting. ', 'Reply 2']);
  });

  test('has no step twice after the server puts all of it in its first row', async () => {
    const script = ['First. ', serverTool(), 'Second. ', serverTool()];
    const server = fakeServer({ keep: rowPerStep, replies: [script] });
    const tab = await openTab(server.backend());
    await tab.send('One', 'Two');
    server.rows()[1] = server.got('start').at(-1).body.messages[1];
    await tab.act('refetch');
    expect(tab.texts()).toEqual(['One', 'First. Second. ', 'Two', 'Reply 2']);
  });

  test('shows once if the store adds all of it again as it goes on', async () => {
    const call = { type: 'tool-ask', toolCallId: 'c1', input: {}, state: 'output-available' };
    const first = row('r1', 'assistant', 'Asking. ');
    first.parts.push(call);
    const again = { ...first, id: 'r2', parts: [...first.parts, { type: 'text', text: 'Done.' }] };
    const server = fakeServer({ rows: [row('q', 'user', 'One'), first, again] });
    expect((await openTab(server.backend())).texts()).toEqual(['One', 'Asking. Done.']);
  });
});

test('a regeneration is not joined to a kept version that ends in a call', async () => {
  const server = fakeServer({ ownIds: true, replies: [['Asking. ', serverTool()]] });
  const tab = await openTab(server.backend());
  await tab.send('One');
  const store = (parts) => server.put('t1', { role: 'assistant', parts });
  server.on.start = (request) => startTurn(undefined, ['Noon.'], store).join(request);
  await tab.act('regenerate');
  expect(tab.texts()).toEqual(['One', 'Noon.']);
  expect(tab.states()).toEqual(confirmed(2));
});

describe('a regeneration', () => {
  const [PROMPT, OLD, NEW] = ['How do I get there?', 'Take the bus.', 'Walk along the river.'];

  /** The server streams the new reply as `id`, and `store` is all that it does with it. */
  async function regenerate(habits, id, store) {
    const server = fakeServer({ ...habits, replies: [[OLD]] });
    const tab = await openTab(server.backend({ loadMessages: server.loadMessages }));
    await tab.send(PROMPT);
    server.on.start = (request) => startTurn(id, [NEW], () => store(server.rows())).join(request);
    await tab.act('regenerate');
    return tab;
  }

  for (const [ids, habits, id] of [
    ['no id', { ownIds: true }, undefined],
    ['a new id', {}, 'r2'],
    ['the old id', {}, 'r1'],
  ]) {
    test(`with ${ids}, stored as a new turn, shows once`, async () => {
      const tab = await regenerate(habits, id, (rows) =>
        rows.push(row('again', 'user', PROMPT), row('new', 'assistant', NEW)),
      );
      expect(timesIn(tab.texts().join(), NEW)).toBe(1);
    });
  }

  async function expectNoJoin(habits, id) {
    const addToOldRow = (rows) => rows[1].parts.push({ type: 'text', text: NEW });
    const tab = await regenerate(habits, id, addToOldRow);
    const whole = tab.messages().filter(({ save }) => save.state === 'confirmed');
    expect(whole.map(textOf)).not.toContain(OLD + NEW);
    expect(timesIn(tab.texts().join(), NEW)).toBe(1);
  }

  describe('that is added to the old row is not confirmed as one reply with it', () => {
    test('if it has no id', () => expectNoJoin({ ownIds: true }, undefined));
    test('if it has a new id', () => expectNoJoin({}, 'r2'));
    test('if it has the old id', () => expectNoJoin({}, 'r1'));
  });
});

test("a job's notice after a reply stays a message of its own", async () => {
  const server = fakeServer({ ownIds: true });
  const tab = await openTab(server.backend());
  await tab.send('One');
  server.put('t1', row('notice', 'assistant', 'Your export is ready.'));
  await tab.act('refetch');
  expect(tab.texts()).toEqual(['One', 'Reply 1', 'Your export is ready.']);
  expect((await tab.moveToNewDevice()).texts()).toEqual(server.texts());
});
