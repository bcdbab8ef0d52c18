import assert from 'node:assert/strict';
import { marked, onBothDatabases, readUntil, row, TURN } from './support.ts';

const callOf = ({ parts }) => parts.find((part) => part.type === 'tool-sendEmail');

/** Runs a turn up to its request for approval, and gives the turn that answers it. */
async function answerApproval({ gate, request, rows }, approved) {
  gate.say('May I?', { tool: 'sendEmail', input: { to: 'ada@example.com', subject: 'Hi' } });
  await (await request('POST', '', TURN)).text();
  const messages = await rows();
  const call = callOf(messages[1]);
  assert.equal(call.state, 'approval-requested');
  Object.assign(call, { state: 'approval-responded', approval: { ...call.approval, approved } });
  return { id: 't', messages, messageId: messages[1].id, turnId: 'r2' };
}

onBothDatabases((test) => {
  test('a turn stores its prompt, and its reply under the id that the stream gave', async (start) => {
    const { gate, request, rows, texts } = await start();
    gate.say('Hello there');
    const body = await (await request('POST', '', TURN)).text();
    assert.deepEqual(await texts(), ['Hi', 'Hello there']);
    assert.ok(body.includes(`"messageId":"${(await rows())[1].id}"`));
  });

  test('a repeated turnId replays the turn and starts nothing', async (start) => {
    const { gate, request, texts } = await start();
    gate.say('Hello there');
    const post = async () => (await request('POST', '', TURN)).text();
    const [first, second] = await Promise.all([post(), post()]);
    assert.equal(second, first);
    assert.equal(await post(), first);
    assert.equal(gate.calls.length, 1);
    assert.deepEqual(await texts(), ['Hi', 'Hello there']);
  });

  test('a turn outlives its request, and is resumed from its start', async (start) => {
    const { gate, request } = await start();
    const release = gate.hold('One two');
    release(1);
    await readUntil(await request('POST', '', TURN), 'One');
    const resumed = await request('GET', '/t/stream');
    release();
    assert.match(await resumed.text(), /"start".*"One".*" two".*"finish"/s);
    assert.equal((await request('GET', '/t/stream')).status, 204);
  });

  test('a stop ends only the turn that it names, and stores the partial as stopped', async (start) => {
    const { gate, request, rows, texts } = await start();
    gate.hold('One two')(1);
    await readUntil(await request('POST', '', TURN), 'One');
    await request('POST', '/t/stop', { messageId: 'u1', turnId: 'earlier' });
    assert.deepEqual(await texts(), ['Hi']);
    await request('POST', '/t/stop', { messageId: 'u1', turnId: 'r1' });
    assert.deepEqual(await texts(), ['Hi', 'One']);
    assert.deepEqual((await rows())[1].metadata, { replykeep: { outcome: 'stopped' } });
  });

  test('an edit keeps the id of its prompt and cuts the thread there, once', async (start) => {
    const { gate, request, put, rows, texts } = await start();
    const kept = [row('u0', 'user', 'Hello'), row('a0', 'assistant', 'Yes?')];
    const old = [
      row('u1', 'user', 'Tea?'),
      row('a1', 'assistant', 'Leaves'),
      row('u2', 'user', 'Ta'),
    ];
    for (const message of [...kept, ...old]) await put(message);
    const edit = { ...TURN, messages: [...kept, row('u1', 'user', 'Coffee?')], messageId: 'u1' };
    gate.say('Beans');
    for (const _ of ['first', 'repeated']) {
      await (await request('POST', '', edit)).text();
      assert.deepEqual(await texts(), ['Hello', 'Yes?', 'Coffee?', 'Beans']);
    }
    assert.equal((await rows())[2].id, 'u1');
    assert.equal((await put(old[1], '?after=u1')).status, 410);
  });

  test('an edit ends the turn that answers the old prompt, and stores none of it', async (start) => {
    const { gate, request, texts } = await start();
    gate.hold('One two')(1);
    await readUntil(await request('POST', '', TURN), 'One');
    const old = await request('GET', '/t/stream');
    gate.say('Beans');
    const edit = {
      id: 't',
      messages: [row('u1', 'user', 'Coffee?')],
      messageId: 'u1',
      turnId: 'r2',
    };
    await (await request('POST', '', edit)).text();
    assert.match(await old.text(), /"abort"/);
    assert.deepEqual(await texts(), ['Coffee?', 'Beans']);
  });

  test('a regeneration that names its prompt is no edit, and spares later turns', async (start) => {
    const { gate, request, put, texts } = await start();
    await put(TURN.messages[0]);
    await put(row('a1', 'assistant', 'Old'));
    await put(row('u2', 'user', 'And?'));
    await put(row('a2', 'assistant', 'Later'));
    gate.say('New');
    const turn = { ...TURN, trigger: 'regenerate-message', messageId: 'u1' };
    await (await request('POST', '', turn)).text();
    assert.deepEqual(await texts(), ['Hi', 'New', 'And?', 'Later']);
  });

  for (const [approved, state] of [
    [true, 'output-available'],
    [false, 'output-denied'],
  ]) {
    test(`an answered approval continues the same reply, with its call ${state}`, async (start) => {
      const server = await start();
      const turn = await answerApproval(server, approved);
      server.gate.say(' Fine.');
      const body = await (await server.request('POST', '', turn)).text();
      assert.ok(body.includes(`"messageId":"${turn.messageId}"`));
      assert.deepEqual(await server.texts(), ['Hi', 'May I? Fine.']);
      const [, reply] = await server.rows();
      assert.deepEqual([reply.id, callOf(reply).state], [turn.messageId, state]);
    });
  }

  test('a stopped continuation replaces the complete row that it went on from', async (start) => {
    const server = await start();
    const turn = await answerApproval(server, true);
    server.gate.hold(' One two')(1);
    await readUntil(await server.request('POST', '', turn), 'One');
    await server.request('POST', '/t/stop', { messageId: 'u1', turnId: 'r2' });
    assert.deepEqual(await server.texts(), ['Hi', 'May I? One']);
    assert.deepEqual((await server.rows())[1].metadata, { replykeep: { outcome: 'stopped' } });
  });

  test('a reply with no calls goes on if it is named, and a stop keeps what was added', async (start) => {
    const { gate, request, rows, texts } = await start();
    gate.say('So far');
    await (await request('POST', '', TURN)).text();
    const messages = await rows();
    gate.hold(' one two')(1);
    const turn = { id: 't', messages, messageId: messages[1].id, turnId: 'r2' };
    const response = await request('POST', '', turn);
    assert.equal(response.status, 200);
    await readUntil(response, 'one');
    await request('POST', '/t/stop', { messageId: 'u1', turnId: 'r2' });
    assert.deepEqual(await texts(), ['Hi', 'So far one']);
    assert.deepEqual((await rows())[1].metadata, { replykeep: { outcome: 'stopped' } });
  });

  test('rows are placed by `after`, and paged from the newest', async (start) => {
    const { request, put } = await start();
    const page = async (query) => {
      const { messages, hasOlder } = await (await request('GET', `/t/messages${query}`)).json();
      return [messages.map(({ id }) => id), hasOlder];
    };
    assert.deepEqual(await page(''), [[], false]);
    await put(row('u1', 'user', 'One'));
    await put(row('u2', 'user', 'Two'));
    await put(row('a1', 'assistant', 'Late'), '?after=u1');
    assert.deepEqual(await page('?limit=2'), [['a1', 'u2'], true]);
    assert.deepEqual(await page('?limit=2&before=a1'), [['u1'], false]);
  });

  test('a row is replaced by id, but never a complete one by an incomplete one', async (start) => {
    const { put, texts } = await start();
    const partial = row('a', 'assistant', 'Ha', {
      metadata: { replykeep: { outcome: 'stopped' } },
    });
    await put(partial);
    await put(row('a', 'assistant', 'Half and half'));
    await put(partial);
    assert.deepEqual(await texts(), ['Half and half']);
  });

  test('half a reply gives way to a longer half, and not to a shorter one', async (start) => {
    const { put, texts } = await start();
    for (const text of ['One', 'One two', 'One'])
      await put(row('a', 'assistant', text, marked('interrupted')));
    assert.deepEqual(await texts(), ['One two']);
  });

  test('half a reply that is still all reasoning does not shrink either', async (start) => {
    const { put, texts } = await start();
    for (const text of ['One', 'One two', 'One']) {
      await put(
        row('a', 'assistant', '', { parts: [{ type: 'reasoning', text }], ...marked('stopped') }),
      );
    }
    assert.deepEqual(await texts(), ['One two']);
  });

  test('writes that arrive together get a place each', async (start) => {
    const { request, put } = await start();
    const ids = Array.from({ length: 20 }, (_, index) => `u${index}`);
    await Promise.all([...ids, ...ids].map((id) => put(row(id, 'user', id))));
    const found = [];
    for (let hasOlder = true; hasOlder; ) {
      const before = found.length ? `&before=${found[0]}` : '';
      const page = await (await request('GET', `/t/messages?limit=1${before}`)).json();
      found.unshift(page.messages[0].id);
      hasOlder = page.hasOlder;
    }
    assert.deepEqual(found.sort(), ids.sort());
  });

  test('a deleted row, prompt or thread is gone for good', async (start) => {
    const { request, put, texts } = await start();
    await put(row('u1', 'user', 'Hi'));
    await request('DELETE', '/t/messages/u1');
    assert.equal((await put(row('u1', 'user', 'Hi'))).status, 410);
    assert.equal((await put(row('a1', 'assistant', 'Hello'), '?after=u1')).status, 410);
    assert.deepEqual(await texts(), []);
    assert.equal((await request('DELETE', '/t')).status, 204);
    assert.equal((await request('DELETE', '/t')).status, 204);
    assert.equal((await request('GET', '/t/messages')).status, 410);
    assert.equal((await request('POST', '', TURN)).status, 410);
  });
});
