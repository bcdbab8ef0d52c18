import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { describe, expect, test, vi } from 'vitest';
import { readRecords } from '../../../js/tools/rescue/database.ts';
import * as rescue from '../../../js/tools/rescue/index.ts';
import { loaded, openHttp, row, saved, states, textOf } from './support/client.ts';
import { eventStream, opening } from './support/server.ts';

const readUnsaved = (options = { account: false }) => rescue.readUnsaved(options);
const rescued = async (options?) => (await readUnsaved(options)).map((it) => textOf(it.message));

const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
    request.onblocked = () => reject(new Error('Blocked.'));
  });

/** Makes a database by hand. A record's `json` may be a value, or text that stays as it is. */
async function plant(records, version = 1) {
  const request = indexedDB.open('replykeep', version);
  request.onupgradeneeded = () => {
    const keyPath = ['account', 'thread', 'kind', 'id', 'sequence'];
    const store = request.result.createObjectStore('records', { keyPath });
    for (const { json, ...record } of records) {
      const text = typeof json === 'string' ? json : JSON.stringify(json);
      store.put({ account: '', thread: 't1', sequence: 0, version: 1, ...record, json: text });
    }
  };
  (await resultOf(request)).close();
}

const content = (id, text) => ({ kind: 'content', id, json: row(id, 'assistant', text) });
const header = (id, position, json = {}) => ({ kind: 'header', id, position, json });
const edits = (id, sequence, ...json) => ({ kind: 'content', id, sequence, json });
const append = (at, text, index = 0) => ({ append: { index, field: 'text', at, text } });

describe('on what the runtime wrote', () => {
  test('a thread that is kept only on the device is given whole, in order', async () => {
    const { chat } = openHttp();
    await chat.sendMessage('One');
    await chat.sendMessage('Two');
    await saved(chat, 4);

    const shown = chat.getSnapshot().messages.map(({ id, role, parts }) => ({ id, role, parts }));
    expect(await readUnsaved()).toEqual(shown.map((message) => ({ threadId: 't1', message })));
  });

  test('a reply whose save fails is given, and its confirmed prompt is not', async () => {
    const { chat, server } = openHttp({ savedBy: 'client' });
    const { save } = server.answers;
    server.answers.save = (request) =>
      request.body.role === 'user' ? save(request) : new Response('No.', { status: 400 });
    await chat.sendMessage('One');

    await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
    await expect.poll(() => rescued()).toEqual(['Reply 1']);
  });

  test('a reply that still streams is marked so, and a waiting prompt follows it', async () => {
    const { chat, server } = openHttp();
    server.once('start', () => eventStream(opening('r1', 'So far'), { staysOpen: true }));
    chat.sendMessage('One');
    chat.sendMessage('Two');

    await expect.poll(() => rescued()).toEqual(['One', 'So far', 'Two']);
    const [, { message }] = await readUnsaved();
    expect(message.metadata).toEqual({ replykeep: { outcome: 'streaming' } });
  });

  test('a prompt that waits in the inbox for a frozen owner is given', async () => {
    const { chat, server } = openHttp();
    server.once('start', () => eventStream(opening('r1', 'So far'), { staysOpen: true }));
    chat.sendMessage('One');
    await expect.poll(() => rescued()).toEqual(['One', 'So far']);
    // The owner hears of nothing from now on.
    vi.spyOn(BroadcastChannel.prototype, 'postMessage').mockImplementation(() => {});
    const other = openHttp({}, { settings: { takeoverMs: 600_000 } });
    await loaded(other.chat);

    other.chat.sendMessage('Two');

    await expect.poll(() => rescued()).toEqual(['One', 'So far', 'Two']);
    other.chat.discard(other.chat.getSnapshot().messages[2].id);
    await expect.poll(() => rescued()).toEqual(['One', 'So far']);
    other.client.deleteThread('t1');
    await expect.poll(() => rescued()).toEqual([]);
  });

  test('what the user discarded is not given', async () => {
    const { chat } = openHttp();
    await chat.sendMessage('One');
    await expect.poll(() => rescued()).toEqual(['One', 'Reply 1']);

    await chat.discard('r1');

    await expect.poll(() => rescued()).toEqual(['One']);
  });

  test('an account gets its own messages only', async () => {
    for (const account of [4, 42, false, 'false']) {
      const { chat } = openHttp({}, { account });
      await chat.sendMessage(`From ${JSON.stringify(account)}`);
      await saved(chat);
    }

    expect(await rescued({ account: 4 })).toEqual(['From 4', 'Reply 1']);
    expect(await rescued({ account: '42' })).toEqual(['From 42', 'Reply 1']);
    expect(await rescued({ account: false })).toEqual(['From false', 'Reply 1']);
    expect(await rescued({ account: 'false' })).toEqual(['From "false"', 'Reply 1']);
    expect(await rescued({ account: 'nobody' })).toEqual([]);
  });

  test('the packed messages of a long thread are given, in order', async () => {
    const lines = Array.from({ length: 400 }, (_, n) => `Line ${n}`);
    const { chat, client } = openHttp();
    const rows = lines.map((line, n) => row(`m${n}`, n % 2 ? 'assistant' : 'user', line));
    await client.importThread('t1', rows);
    await saved(chat, rows.length);

    expect((await readRecords('')).map(({ kind }) => kind)).toContain('pack');
    expect(await rescued()).toEqual(lines);
  });

  test("the first format's records are read", async () => {
    const lines = readFileSync(
      new URL('../../rust/scenarios/journal-1.jsonl', import.meta.url),
      'utf8',
    );
    const records = lines.trim().split('\n').map(JSON.parse);
    await plant(records.map((record) => ({ ...record, position: record.json.position })));

    const replaced = 'Reply1. Red green blue gold end1.';
    const texts = [replaced, 'Reply3. Red green blue gold end3.', 'Reply4. Red green ', 'Five'];
    expect(await rescued()).toEqual(texts);
  });
});

describe('on records made by hand', () => {
  test.for([
    ['confirmed', 'Text', { custody: { stage: 'confirmed' } }],
    ['released', 'Text', { custody: { stage: 'released' } }],
    ['deleted', 'Text', { place: 'deleted' }],
    ['a copy of an unfinished row', 'Text', { origin: 'store', custody: { stage: 'looking' } }],
    ['withheld', 'Text', { outcome: 'withheld' }],
    ['empty', '', {}],
  ])('a message that is %s is not given', async ([, text, fields]) => {
    await plant([content('a', text), header('a', 1, fields), content('b', 'Kept'), header('b', 2)]);
    expect(await rescued()).toEqual(['Kept']);
  });

  test.for([
    ['missing from the store', { place: 'hidden' }],
    ['another version', { place: { aside: 'b' } }],
    ['stored without some of its text', { localOnly: ['source-url', 'text'] }],
    ['absent from an empty read', { origin: 'store', custody: { wasConfirmed: true } }],
  ])('a message that was confirmed, and is %s, is given', async ([, fields]) => {
    const json = { custody: { stage: 'confirmed' }, ...fields };
    await plant([content('a', 'Text'), header('a', 1, json)]);
    expect(await rescued()).toEqual(['Text']);
  });

  test('every kind of edit is folded in, with offsets in UTF-8 bytes', async () => {
    const call = { type: 'tool-brew', toolCallId: 'c', state: 'input-streaming' };
    const input = { append: { index: 1, field: 'rawInput', at: 0, text: '{"cups' } };
    await plant([
      content('a', 'Thé'),
      edits('a', 1, append(4, ' 🍵'), { put: { index: 1, part: call } }, input),
      edits('a', 2, append(5, '🍵 vert'), { metadata: { model: 'small' } }),
      edits('a', 10, append(14, '\uFEFF!')),
      header('a', 1, { outcome: 'interrupted' }),
    ]);

    const [{ message }] = await readUnsaved();
    expect(message).toEqual({
      id: 'a',
      role: 'assistant',
      parts: [
        { type: 'text', text: 'Thé 🍵 vert\uFEFF!' },
        { ...call, rawInput: '{"cups' },
      ],
      metadata: { model: 'small', replykeep: { outcome: 'interrupted' } },
    });
  });

  const WHOLE = [
    content('z', 'One'),
    edits('z', 1, append(3, ' two')),
    edits('z', 2, append(7, ' three')),
    header('z', 1),
    content('a', 'Next'),
    header('a', 2),
  ];
  const DAMAGE = [
    { json: '{"cut' },
    { json: 'null' },
    { json: '7' },
    { json: [null] },
    { json: { role: 'assistant', parts: 'none' } },
    { json: [{ append: {} }, { put: { index: 'length', part: 0 } }] },
    { version: 3 },
  ];

  describe.for([
    ['first record', 0, ['\uFFFD two three', 'Next']],
    ['edit', 1, ['One\uFFFD three', 'Next']],
    ['header', 3, ['One two three', 'Next']],
  ])('a damaged %s costs only itself', ([, index, texts]) => {
    test.for(DAMAGE)('%j', async (damage) => {
      await plant(WHOLE.with(index, { ...WHOLE[index], ...damage }));
      expect(await rescued()).toEqual(texts);
    });
  });

  test('a database of a later release is read, and keeps its version', async () => {
    await plant([...WHOLE, { kind: 'novelty', id: 'a', json: {} }], 7);

    expect(await rescued()).toEqual(['One two three', 'Next']);
    expect(await indexedDB.databases()).toEqual([{ name: 'replykeep', version: 7 }]);
  });

  test('nothing stays open to block an upgrade', async () => {
    await plant(WHOLE);
    await readUnsaved();
    expect((await resultOf(indexedDB.open('replykeep', 2))).version).toBe(2);
  });
});

test('with no database the list is empty, and none is made', async () => {
  expect(await readUnsaved()).toEqual([]);
  expect(await indexedDB.databases()).toEqual([]);
});

test('with no IndexedDB the list is empty', async () => {
  vi.stubGlobal('indexedDB', undefined);
  expect(await readUnsaved()).toEqual([]);
});

test('storage that fails is an error, not an empty list', async () => {
  vi.spyOn(indexedDB, 'open').mockImplementation(() => {
    throw new DOMException('Access is denied.', 'SecurityError');
  });
  await expect(readUnsaved()).rejects.toThrow('Access is denied.');
});

test.for([
  [undefined],
  ['user-42'],
  [null],
  [{}],
  [{ acount: 'a' }],
  ...[undefined, null, '', ' ', true, 1.5].map((account) => [{ account }]),
])('%o is refused as options', ([options]) =>
  expect(rescue.readUnsaved(options)).rejects.toThrow(/readUnsaved: .*'account'/),
);

test('it exports one function, and brings in nothing of the core', async () => {
  const entryPoints = [new URL('../../../js/tools/rescue/index.ts', import.meta.url).pathname];
  const { metafile } = await build({ entryPoints, bundle: true, write: false, metafile: true });

  expect(Object.keys(rescue)).toEqual(['readUnsaved']);
  expect(Object.keys(metafile.inputs).filter((path) => !path.includes('js/tools/rescue/'))).toEqual(
    [],
  );
});
