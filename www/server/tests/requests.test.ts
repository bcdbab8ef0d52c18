import assert from 'node:assert/strict';
import { test } from 'node:test';
import { MAX_BODY_BYTES } from '../chat/requests.ts';
import { onBothDatabases, row, serve, TURN } from './support.ts';

const nested = (depth) => (depth ? [nested(depth - 1)] : 0);

onBothDatabases((test) => {
  test('a bad request gets a 400 that names the cause, and stores nothing', async (start) => {
    const { url, request, put, texts } = await start();
    const post = (fields) => request('POST', '', { ...TURN, ...fields });
    const headers = { 'content-type': 'application/json' };
    for (const [pending, cause] of [
      [post({ messages: [] }), /prompt/],
      [post({ messages: [row('a', 'assistant', 'Hi')] }), /answered/],
      [post({ messages: [{ id: 'a', role: 'assistant', parts: [null] }] }), /parts/],
      [post({ id: 'a\0b' }), /NUL/],
      [post({ turnId: 'a\ud800' }), /surrogate/],
      [post({ id: 'x'.repeat(401) }), /400/],
      [fetch(`${url}/api/chat`, { method: 'POST', headers, body: '{' }), /JSON/],
      [put({ id: 'a', role: 'assistant', parts: [{ type: 'text' }] }), /parts/],
      [put(row('a', 'user', 'Hi', { metadata: nested(129) })), /nesting/],
      [put(row('a', 'user', 'Hi'), '?after=%00'), /NUL/],
      [request('PUT', '/t/messages/other', row('a', 'user', 'Hi')), /ids/],
      [request('GET', '/%00/messages'), /NUL/],
      [request('DELETE', '/%00'), /NUL/],
      [request('DELETE', '/t/messages/%00'), /NUL/],
      [request('GET', '/t/messages?limit=many'), /limit/],
      [request('GET', '/t/messages?before=nothing'), /before/],
    ]) {
      const response = await pending;
      assert.equal(response.status, 400, String(cause));
      assert.match((await response.json()).error, cause);
    }
    assert.deepEqual(await texts(), []);
  });

  test('the longest ids and the deepest metadata are stored', async (start) => {
    const { request } = await start();
    // Three bytes a letter, in an order that compresses badly.
    const codes = Array.from({ length: 400 }, (_, index) => 0x4e00 + ((index * 7919) % 20_000));
    const id = String.fromCharCode(...codes);
    const message = row(id, 'user', 'Hi', { metadata: nested(128) });
    assert.equal((await request('PUT', `/${id}/messages/${id}`, message)).status, 204);
    assert.deepEqual((await (await request('GET', `/${id}/messages`)).json()).messages, [message]);
  });
});

test('a body past the limit gets a 413, whether or not it gives its length', async (t) => {
  const { url, texts } = await serve(t);
  const text = JSON.stringify(row('u1', 'user', 'x'.repeat(MAX_BODY_BYTES)));
  const init = { method: 'PUT', headers: { 'content-type': 'application/json' }, duplex: 'half' };
  for (const body of [text, new Blob([text]).stream()]) {
    const response = await fetch(`${url}/api/chat/t/messages/u1`, { ...init, body });
    assert.equal(response.status, 413);
    assert.match((await response.json()).error, /at most 33554432 bytes/);
  }
  assert.deepEqual(await texts(), []);
});

test('every route asks whether its thread may be used', async (t) => {
  const { request, store, gate } = await serve(t, { authorise: (_, thread) => thread !== 't' });
  store.save('t', row('u0', 'user', 'Private'));
  for (const call of [
    ['POST', '', TURN],
    ['GET', '/t/stream'],
    ['POST', '/t/stop', { messageId: 'u1' }],
    ['GET', '/t/messages'],
    ['PUT', '/t/messages/u1', row('u1', 'user', 'Hi')],
    ['DELETE', '/t/messages/u0'],
    ['DELETE', '/t'],
  ]) {
    assert.equal((await request(...call)).status, 403, call.join(' '));
  }
  assert.deepEqual(store.rows('t'), [row('u0', 'user', 'Private')]);
  assert.equal(gate.calls.length, 0);
  assert.equal((await request('GET', '/other/messages')).status, 200);
});
