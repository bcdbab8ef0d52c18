import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chooseModel } from '../models/choose.ts';
import { readSettings } from '../settings.ts';

const SHARED = { DATABASE_URL: 'postgresql://127.0.0.1/chat', REDIS_URL: 'redis://127.0.0.1' };

test('the environment chooses the model', () => {
  assert.equal(chooseModel({}).modelId, 'scripted');
  assert.equal(chooseModel({ MODEL_URL: 'http://127.0.0.1/v1', MODEL_NAME: 'm' }).modelId, 'm');
  assert.throws(() => chooseModel({ MODEL_NAME: 'm' }), /both MODEL_URL and MODEL_NAME/);
  assert.throws(() => chooseModel({ MODEL_URL: 'localhost:1', MODEL_NAME: 'm' }), /HTTP URL/);
});

test('the store is SQLite, unless the environment names another and no flag does', () => {
  assert.match(readSettings([], { DATABASE_URL: '' }).database, /chat\.sqlite$/);
  const { database, redis } = readSettings([], SHARED);
  assert.deepEqual([database, redis], Object.values(SHARED));
  const flagged = readSettings(['--database', ':memory:'], SHARED);
  assert.deepEqual(flagged, { port: 4173, database: ':memory:' });
});

test('a wrong setting is named, and its value is not', () => {
  for (const [env, cause] of [
    [{ DATABASE_URL: 'mysql://me:secret@127.0.0.1/chat' }, /DATABASE_URL must start/],
    [{ ...SHARED, REDIS_URL: 'secret@127.0.0.1:6379' }, /REDIS_URL must start/],
    [{ REDIS_URL: SHARED.REDIS_URL }, /needs DATABASE_URL/],
  ]) {
    const isClear = ({ message }) => cause.test(message) && !message.includes('secret');
    assert.throws(() => readSettings([], env), isClear);
  }
  assert.throws(() => readSettings(['--port', '65536'], {}), /--port/);
});
