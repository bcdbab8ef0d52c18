import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { test } from 'node:test';
import { row, serve, TURN, temporaryFile } from './support.ts';

const FIRST_SCHEMA = readFileSync(new URL('first-schema.sql', import.meta.url), 'utf8');
const TEXTS = ['Hi', 'HmHéllo\0 \ud83d', 'Tea?', 'Lea', 'Well?'];

function fileWith(statements) {
  const database = temporaryFile();
  using file = new DatabaseSync(database);
  file.exec(statements);
  return database;
}

function rowsIn(database, thread) {
  using file = new DatabaseSync(database);
  const query = 'SELECT json FROM messages WHERE thread = ? AND json NOT NULL ORDER BY position';
  const stored = file.prepare(query).all(thread);
  return stored.map(({ json }) => JSON.parse(json));
}

test('a file in the first schema keeps its rows and its tombstones', async (t) => {
  const database = fileWith(FIRST_SCHEMA);
  const before = ['t', 'other'].map((thread) => [thread, rowsIn(database, thread)]);
  const { gate, request, put, turn, texts, close } = await serve(t, { database });
  assert.deepEqual(await texts(), TEXTS);
  for (const [thread, messages] of before) {
    const page = await (await request('GET', `/${thread}/messages`)).json();
    assert.deepEqual(page, { messages, hasOlder: false });
  }
  for (const id of ['a3', 'unborn']) {
    assert.equal((await put(row(id, 'assistant', 'Back'))).status, 410);
  }
  assert.equal((await request('GET', '/gone/messages')).status, 410);

  gate.say('More');
  await turn({ ...TURN, messages: [row('u4', 'user', 'And?')] });
  await close();
  assert.deepEqual(await (await serve(t, { database })).texts(), [...TEXTS, 'And?', 'More']);
});

test('a migration that fails leaves the file as it was', async (t) => {
  const database = fileWith(`${FIRST_SCHEMA} CREATE TABLE checkpoints (obstacle);`);
  await assert.rejects(serve(t, { database }), /cannot be opened: .*checkpoints.* already exists/);
  {
    using file = new DatabaseSync(database);
    assert.equal(file.prepare('SELECT thread FROM deleted_threads').get().thread, 'gone');
    file.exec('DROP TABLE checkpoints');
  }
  assert.deepEqual(await (await serve(t, { database })).texts(), TEXTS);
});
