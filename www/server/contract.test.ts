import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chooseModel } from './models/choose.ts';
import { GatedModel } from './models/gated.ts';
import { startServer } from './server.ts';

const row = (id, role, text, rest = {}) => ({ id, role, parts: [{ type: 'text', text }], ...rest });
const textOf = ({ parts }) => parts.map((part) => part.text ?? '').join('');
const callOf = ({ parts }) => parts.find((part) => part.type === 'tool-sendEmail');
const TURN = { id: 't', messages: [row('u1', 'user', 'Hi')], turnId: 'r1' };

async function setUp(t) {
  const gate = new GatedModel();
  const server = await startServer({ model: gate.model });
  t.after(server.close);
  const request = (method, path, json?) =>
    fetch(`${server.url}/api/chat${path}`, {
      method,
      headers: { 'content-type': 'application/json' },
      body: json && JSON.stringify(json),
    });
  const put = (message, query = '') => request('PUT', `/t/messages/${message.id}${query}`, message);
  return {
    gate,
    request,
    put,
    store: server.store,
    texts: () => server.store.rows('t').map(textOf),
  };
}

async function readUntil(response, needle) {
  let seen = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    seen += text;
    if (seen.includes(needle)) return;
  }
  assert.fail(`The stream ended without ${needle}`);
}

test('a turn stores its prompt, and its reply under the id that the stream gave', async (t) => {
  const { gate, request, store, texts } = await setUp(t);
  gate.say('Hello there');
  const body = await (await request('POST', '', TURN)).text();
  assert.deepEqual(texts(), ['Hi', 'Hello there']);
  assert.ok(body.includes(`"messageId":"${store.rows('t')[1].id}"`));
});

test('a repeated turnId replays the turn and starts nothing', async (t) => {
  const { gate, request, texts } = await setUp(t);
  gate.say('Hello there');
  const post = async () => (await request('POST', '', TURN)).text();
  const [first, second] = await Promise.all([post(), post()]);
  assert.equal(second, first);
  assert.equal(await post(), first);
  assert.equal(gate.calls.length, 1);
  assert.deepEqual(texts(), ['Hi', 'Hello there']);
});

test('a turn outlives its request, and is resumed from its start', async (t) => {
  const { gate, request } = await setUp(t);
  const release = gate.hold('One two');
  release(1);
  await readUntil(await request('POST', '', TURN), 'One');
  const resumed = await request('GET', '/t/stream');
  release();
  assert.match(await resumed.text(), /"start".*"One".*" two".*"finish"/s);
  assert.equal((await request('GET', '/t/stream')).status, 204);
});

test('a stop ends only the turn that it names, and stores the partial as stopped', async (t) => {
  const { gate, request, store, texts } = await setUp(t);
  gate.hold('One two')(1);
  await readUntil(await request('POST', '', TURN), 'One');
  await request('POST', '/t/stop', { messageId: 'u1', turnId: 'earlier' });
  assert.deepEqual(texts(), ['Hi']);
  await request('POST', '/t/stop', { messageId: 'u1', turnId: 'r1' });
  assert.deepEqual(texts(), ['Hi', 'One']);
  assert.deepEqual(store.rows('t')[1].metadata, { replykeep: { outcome: 'stopped' } });
});

test('an edit keeps the id of its prompt and cuts the thread there, once', async (t) => {
  const { gate, request, put, store, texts } = await setUp(t);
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
    assert.deepEqual(texts(), ['Hello', 'Yes?', 'Coffee?', 'Beans']);
  }
  assert.equal(store.rows('t')[2].id, 'u1');
  assert.equal((await put(old[1], '?after=u1')).status, 410);
});

test('an edit ends the turn that answers the old prompt, and stores none of it', async (t) => {
  const { gate, request, texts } = await setUp(t);
  gate.hold('One two')(1);
  await readUntil(await request('POST', '', TURN), 'One');
  const old = await request('GET', '/t/stream');
  gate.say('Beans');
  const edit = { id: 't', messages: [row('u1', 'user', 'Coffee?')], messageId: 'u1', turnId: 'r2' };
  await (await request('POST', '', edit)).text();
  assert.match(await old.text(), /"abort"/);
  assert.deepEqual(texts(), ['Coffee?', 'Beans']);
});

test('a regeneration that names its prompt cuts nothing', async (t) => {
  const { gate, request, put, texts } = await setUp(t);
  await put(TURN.messages[0]);
  await put(row('a1', 'assistant', 'Old'));
  gate.say('New');
  const turn = { ...TURN, trigger: 'regenerate-message', messageId: 'u1' };
  await (await request('POST', '', turn)).text();
  assert.deepEqual(texts(), ['Hi', 'New', 'Old']);
});

/** Runs a turn up to its request for approval, and gives the turn that answers it. */
async function answerApproval({ gate, request, store }, approved) {
  gate.say('May I?', { tool: 'sendEmail', input: { to: 'ada@example.com', subject: 'Hi' } });
  await (await request('POST', '', TURN)).text();
  const messages = store.rows('t');
  const call = callOf(messages[1]);
  assert.equal(call.state, 'approval-requested');
  Object.assign(call, { state: 'approval-responded', approval: { ...call.approval, approved } });
  return { id: 't', messages, messageId: messages[1].id, turnId: 'r2' };
}

for (const [approved, state] of [
  [true, 'output-available'],
  [false, 'output-denied'],
]) {
  test(`an answered approval continues the same reply, with its call ${state}`, async (t) => {
    const server = await setUp(t);
    const turn = await answerApproval(server, approved);
    server.gate.say(' Fine.');
    const body = await (await server.request('POST', '', turn)).text();
    assert.ok(body.includes(`"messageId":"${turn.messageId}"`));
    assert.deepEqual(server.texts(), ['Hi', 'May I? Fine.']);
    const [, reply] = server.store.rows('t');
    assert.deepEqual([reply.id, callOf(reply).state], [turn.messageId, state]);
  });
}

test('a stopped continuation replaces the complete row that it went on from', async (t) => {
  const server = await setUp(t);
  const turn = await answerApproval(server, true);
  server.gate.hold(' One two')(1);
  await readUntil(await server.request('POST', '', turn), 'One');
  await server.request('POST', '/t/stop', { messageId: 'u1', turnId: 'r2' });
  assert.deepEqual(server.texts(), ['Hi', 'May I? One']);
  assert.deepEqual(server.store.rows('t')[1].metadata, { replykeep: { outcome: 'stopped' } });
});

test('rows are placed by `after`, and paged from the newest', async (t) => {
  const { request, put } = await setUp(t);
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

test('a row is replaced by id, but never a complete one by an incomplete one', async (t) => {
  const { put, texts } = await setUp(t);
  const partial = row('a', 'assistant', 'Ha', { metadata: { replykeep: { outcome: 'stopped' } } });
  await put(partial);
  await put(row('a', 'assistant', 'Half and half'));
  await put(partial);
  assert.deepEqual(texts(), ['Half and half']);
});

test('a deleted row, prompt or thread is gone for good', async (t) => {
  const { request, put, texts } = await setUp(t);
  await put(row('u1', 'user', 'Hi'));
  await request('DELETE', '/t/messages/u1');
  assert.equal((await put(row('u1', 'user', 'Hi'))).status, 410);
  assert.equal((await put(row('a1', 'assistant', 'Hello'), '?after=u1')).status, 410);
  assert.deepEqual(texts(), []);
  assert.equal((await request('DELETE', '/t')).status, 204);
  assert.equal((await request('DELETE', '/t')).status, 204);
  assert.equal((await request('GET', '/t/messages')).status, 410);
  assert.equal((await request('POST', '', TURN)).status, 410);
});

test('a bad request gets a 400 that names the cause, and stores nothing', async (t) => {
  const { request, put, texts } = await setUp(t);
  for (const [pending, cause] of [
    [request('POST', '', { id: 't', messages: [] }), /prompt/],
    [request('POST', '', { id: 't', messages: [row('a', 'assistant', 'Hi')] }), /answered/],
    [
      request('POST', '', { id: 't', messages: [{ id: 'a', role: 'assistant', parts: [null] }] }),
      /parts/,
    ],
    [put({ id: 'a', role: 'assistant', parts: [{ type: 'text' }] }), /parts/],
    [request('PUT', '/t/messages/other', row('a', 'user', 'Hi')), /ids/],
    [request('GET', '/t/messages?limit=many'), /limit/],
    [request('GET', '/t/messages?before=nothing'), /before/],
  ]) {
    const response = await pending;
    assert.equal(response.status, 400);
    assert.match((await response.json()).error, cause);
  }
  assert.deepEqual(texts(), []);
});

test('the environment chooses the model', () => {
  assert.equal(chooseModel({}).modelId, 'scripted');
  assert.equal(chooseModel({ MODEL_URL: 'http://127.0.0.1/v1', MODEL_NAME: 'm' }).modelId, 'm');
  assert.throws(() => chooseModel({ MODEL_NAME: 'm' }), /both MODEL_URL and MODEL_NAME/);
  assert.throws(() => chooseModel({ MODEL_URL: 'localhost:1', MODEL_NAME: 'm' }), /HTTP URL/);
});
