import assert from 'node:assert/strict';
import { wrapLanguageModel } from 'ai';
import { sql } from 'kysely';
import { openDatabase } from '../chat/database.ts';
import { Ledger } from '../chat/ledger.ts';
import { Store } from '../chat/store.ts';
import { GatedModel } from '../models/gated.ts';
import { sourceOf } from '../settings.ts';
import {
  deltasOf,
  eventually,
  onBothDatabases,
  outcomeOf,
  reading,
  readUntil,
  row,
  TURN,
  textOf,
} from './support.ts';

const REGENERATION = { ...TURN, turnId: 'r2', trigger: 'regenerate-message' };
const QUICK = { checkpointMs: 20, leaseMs: 300 };

async function connect(t, database) {
  const db = await openDatabase(sourceOf(database));
  t.after(() => db.destroy());
  return db;
}

/** Makes the database refuse one kind of write, until the function that this returns is called. */
async function refuse(db, database, write, condition) {
  const run = (text) => sql.raw(text).execute(db);
  const trigger = `CREATE TRIGGER refusal BEFORE ${write} ON messages FOR EACH ROW WHEN (${condition})`;
  if (!database.startsWith('postgres:')) {
    await run(`${trigger} BEGIN SELECT raise(ABORT, 'Refused'); END`);
    return () => run('DROP TRIGGER refusal');
  }
  await run(`CREATE FUNCTION refuse() RETURNS trigger AS $$ BEGIN RAISE 'Refused'; END $$ LANGUAGE plpgsql;
             ${trigger} EXECUTE FUNCTION refuse()`);
  return () => run('DROP TRIGGER refusal ON messages');
}

/** A model that says "Half" each time. `change` gives what it sends in place of each part. */
function halfModel(change) {
  const gate = new GatedModel();
  const transform = (part, controller) => {
    for (const changed of change(part)) controller.enqueue(changed);
  };
  async function wrapStream({ doStream }) {
    gate.say('Half');
    return { stream: (await doStream()).stream.pipeThrough(new TransformStream({ transform })) };
  }
  return wrapLanguageModel({ model: gate.model, middleware: { wrapStream } });
}

const finishFor = (unified) => (part) => [
  part.type === 'finish' ? { ...part, finishReason: { unified } } : part,
];

/** Streams that end in a `finish` with no `error` before it, and what the runtime calls each. */
const QUIET_ENDINGS = [
  ['breaks off', (part) => (/end|finish/.test(part.type) ? [] : [part]), 'interrupted'],
  ['finishes for an error', finishFor('error'), 'failed'],
  ['ends its text for an unknown reason', finishFor('other'), undefined],
];

onBothDatabases((test) => {
  test('a reply is finished and stored after its client has left', async (start) => {
    const { gate, request, texts } = await start();
    const release = gate.hold('One two');
    release(1);
    await readUntil(await request('POST', '', TURN), 'One');
    assert.deepEqual(await texts(), ['Hi']);
    release();
    await eventually(texts, ['Hi', 'One two']);
  });

  test('`finish` waits until the database has taken the reply', async (start, database, t) => {
    const log = t.mock.method(console, 'error', () => {});
    const { gate, request, texts } = await start({ checkpointMs: 20, leaseMs: 60_000 });
    const mend = await refuse(await connect(t, database), database, 'INSERT', 'NEW.position = 1');
    gate.say('One two');
    const finished = reading(await request('POST', '', TURN)).until('"finish"');
    const refused = eventually(() => log.mock.callCount() > 2, true);
    assert.equal(await Promise.race([finished, refused]), undefined);
    await mend();
    await finished;
    assert.deepEqual(await texts(), ['Hi', 'One two']);
  });

  test('a regeneration that cannot remove the old reply adds none', async (start, database, t) => {
    t.mock.method(console, 'error', () => {});
    const { gate, turn, texts } = await start(QUICK);
    gate.say('Old');
    await turn();
    await refuse(await connect(t, database), database, 'UPDATE', 'NEW.json IS NULL');
    gate.say('New');
    const stream = await turn(REGENERATION);
    assert.equal(deltasOf(stream), 'New');
    assert.doesNotMatch(stream, /"finish"/);
    assert.deepEqual(await texts(), ['Hi', 'Old']);
  });

  test('the old reply stays until a regeneration is complete', async (start) => {
    const { gate, request, put, turn, rows, texts, faults } = await start();
    gate.say('Old');
    await turn();
    const [, old] = await rows();

    gate.hold('Half of it')(1);
    await readUntil(await request('POST', '', REGENERATION), 'Half');
    assert.deepEqual(await texts(), ['Hi', 'Old']);
    await request('POST', '/t/stop', { turnId: 'r2' });
    assert.deepEqual(await texts(), ['Hi', 'Old']);

    faults.set({ modelFails: 1 });
    gate.say('Doomed');
    assert.match(await turn({ ...REGENERATION, turnId: 'r3' }), /"error"/);
    assert.deepEqual(await texts(), ['Hi', 'Old']);

    gate.say('New');
    await turn({ ...REGENERATION, turnId: 'r4' });
    assert.deepEqual(await texts(), ['Hi', 'New']);
    assert.equal((await put(old)).status, 410);
  });

  test('a regeneration that says nothing leaves the old reply', async (start) => {
    const { gate, turn, texts } = await start();
    gate.say('Old');
    await turn();
    gate.say();
    await turn(REGENERATION);
    assert.deepEqual(await texts(), ['Hi', 'Old']);
  });

  for (const [how, change, outcome] of QUIET_ENDINGS) {
    test(`a reply whose model ${how} is ${outcome ?? 'complete'}`, async (start) => {
      const { turn, rows } = await start({ model: halfModel(change) });
      await turn();
      const [, first] = await rows();
      assert.deepEqual([textOf(first), outcomeOf(first)], ['Half', outcome]);
      await turn(REGENERATION);
      assert.equal((await rows())[1].id === first.id, outcome !== undefined);
    });
  }

  test('a stop that overtakes its turn keeps the prompt, and starts nothing', async (start) => {
    const { gate, request, turn, texts } = await start();
    gate.say('Old');
    await turn();
    const next = { ...TURN, turnId: 'r3', messages: [row('u2', 'user', 'And?')] };
    for (const body of [REGENERATION, next]) {
      gate.say('Unwanted');
      await request('POST', '/t/stop', { turnId: body.turnId });
      assert.equal((await request('GET', '/t/stream')).status, 204);
      for (const _ of ['first', 'repeated']) assert.match(await turn(body), /"abort"/);
    }
    assert.deepEqual([await texts(), gate.calls.length], [['Hi', 'Old', 'And?'], 1]);
  });

  test('a reply whose model fails is stored as failed', async (start) => {
    const { gate, turn, rows, faults } = await start();
    faults.set({ modelFails: 1 });
    gate.say('One two');
    await turn();
    const [, reply] = await rows();
    assert.deepEqual([textOf(reply), outcomeOf(reply)], ['One two', 'failed']);
  });

  test('any text is stored and replayed as the model wrote it', async (start) => {
    const { gate, turn, texts } = await start();
    const text = `NUL \0, halves \ud83d \udc00, \\u0000, \u2028 '); -- $1 🍵 \uffff`;
    gate.say(text);
    const body = { ...TURN, messages: [row('u1', 'user', text)] };
    assert.equal(deltasOf(await turn(body)), text);
    assert.deepEqual(await texts(), [text, text]);
    assert.equal(deltasOf(await turn(body)), text);
  });

  test('sources and the order of parts are stored', async (start) => {
    const { gate, turn, rows } = await start();
    gate.say({ reasoning: 'Hm' }, 'One', { source: 'https://example.com/', title: 'A' }, 'Two');
    await turn();
    assert.deepEqual(
      (await rows())[1].parts.map(({ type, text, url }) => text ?? url ?? type),
      ['step-start', 'Hm', 'One', 'https://example.com/', 'Two'],
    );
  });

  test('a shutdown stores a running reply as interrupted, and its id stays known', async (start) => {
    const first = await start();
    first.gate.hold('One two')(1);
    await readUntil(await first.request('POST', '', TURN), 'One');
    await first.close();
    const { gate, turn, rows } = await start();
    const [, reply] = await rows();
    assert.deepEqual([textOf(reply), outcomeOf(reply)], ['One', 'interrupted']);
    assert.equal(deltasOf(await turn()), 'One');
    assert.equal(gate.calls.length, 0);
  });

  test('pruning drops the streams of ended turns, and not their ids', async (start, database, t) => {
    const { gate, request, turn } = await start({ checkpointMs: 20 });
    const db = await connect(t, database);
    const streams = () => db.selectFrom('checkpoints').select('json').execute();
    const isKept = async (text) => JSON.stringify(await streams()).includes(text);
    gate.say('Ended');
    await turn();
    gate.hold('Running on')(1);
    await readUntil(await request('POST', '', { ...TURN, id: 'other' }), 'Running');
    await eventually(() => isKept('Running'), true);

    await new Ledger(new Store(db)).prune(Date.now() + 60_000);
    assert.deepEqual([await isKept('Ended'), await isKept('Running')], [false, true]);
    assert.equal(deltasOf(await turn()), '');
    assert.equal(gate.calls.length, 2);
  });

  test('deleting a thread ends its turn, and leaves none of its text', async (start, database, t) => {
    const { gate, request } = await start({ checkpointMs: 20 });
    const db = await connect(t, database);
    const count = async (table) => (await db.selectFrom(table).selectAll().execute()).length;
    gate.hold('One two')(1);
    const stream = reading(await request('POST', '', TURN));
    await eventually(async () => (await count('checkpoints')) > 0, true);
    await request('DELETE', '/t');
    await stream.toEnd();
    assert.ok(gate.calls[0].abortSignal.aborted);
    assert.deepEqual(await Promise.all(['messages', 'turns', 'checkpoints'].map(count)), [0, 0, 0]);
  });
});
