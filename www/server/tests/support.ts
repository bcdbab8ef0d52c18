import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../../../tests/node/scale/services.ts';
import { GatedModel } from '../models/gated.ts';
import { startServer } from '../server.ts';

export const row = (id, role, text, rest = {}) => ({
  id,
  role,
  parts: [{ type: 'text', text }],
  ...rest,
});
export const marked = (outcome) => ({ metadata: { replykeep: { outcome } } });
export const textOf = ({ parts }) => parts.map((part) => part.text ?? '').join('');
export const outcomeOf = ({ metadata }) => metadata?.replykeep?.outcome;
export const TURN = { id: 't', messages: [row('u1', 'user', 'Hi')], turnId: 'r1' };

/** The routes of the thread `t`. */
export function clientOf(url) {
  const request = (method, path, json?) =>
    fetch(`${url}/api/chat${path}`, {
      method,
      headers: { 'content-type': 'application/json' },
      body: json && JSON.stringify(json),
    });
  const rows = async () => (await (await request('GET', '/t/messages')).json()).messages;
  return {
    request,
    rows,
    texts: async () => (await rows()).map(textOf),
    put: (message, query = '') => request('PUT', `/t/messages/${message.id}${query}`, message),
    /** Runs a turn to its end, and gives its stream as text. */
    turn: async (body = TURN) => (await request('POST', '', body)).text(),
  };
}

/** A server with a gated model, which is closed after the test. */
export async function serve(t, options = {}) {
  const gate = new GatedModel();
  const server = await startServer({ model: gate.model, ...options });
  t.after(server.close);
  return { ...server, gate, ...clientOf(server.url) };
}

const folders = [];
after(() => {
  for (const folder of folders) rmSync(folder, { recursive: true });
});

export function temporaryFile() {
  folders.push(mkdtempSync(join(tmpdir(), 'replykeep-')));
  return join(folders.at(-1), 'chat.sqlite');
}

/** Declares tests twice. Each is given `start`, which starts a server on that test's database. */
export function onBothDatabases(declare) {
  const testOn = (createDatabase) => (name, body) =>
    test(name, async (t) => {
      const database = await createDatabase();
      await body((options) => serve(t, { database, ...options }), database, t);
    });
  describe('SQLite', () => declare(testOn(temporaryFile)));
  describe('PostgreSQL', () => {
    let postgres = null;
    before(async () => {
      postgres = await startPostgres();
    });
    after(() => postgres?.stop());
    declare(testOn(() => postgres.createDatabase()));
  });
}

/** Reads a stream bit by bit. Each method gives all that has come so far. */
export function reading(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let seen = '';
  async function readMore() {
    const { done, value = '' } = await reader.read();
    seen += value;
    return !done;
  }
  return {
    async until(needle) {
      while (!seen.includes(needle)) assert.ok(await readMore(), `It ended without ${needle}`);
      return seen;
    },
    async toEnd() {
      while (await readMore());
      return seen;
    },
    leave: () => reader.cancel(),
  };
}

/** Reads a stream as far as `needle`, and disconnects. */
export async function readUntil(response, needle) {
  const stream = reading(response);
  await stream.until(needle);
  await stream.leave();
}

export const deltasOf = (stream) =>
  [...stream.matchAll(/data: (\{[^\n]*)/g)]
    .map(([, json]) => JSON.parse(json).delta ?? '')
    .join('');

export async function eventually(read, expected) {
  for (const deadline = Date.now() + 30_000; ; await sleep(20)) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
