// `format-1.json` is a dump of a database that the first release wrote in Chromium, with the rows
// that its server had. It has every kind of record, edit and errand. Never regenerate it.

import { readFileSync } from 'node:fs';
import { dumpDatabase, plant, readUnsaved, recordsOf } from './support/database.ts';
import {
  expect,
  OTHER_REPLY,
  REPLY,
  saved,
  startOf,
  summaryOf,
  test,
  until,
} from './support/fixtures.ts';
import { goOffline } from './support/mishaps.ts';

const MADE_AT = 1798270590000;
const ADA = { account: 'ada', savedBy: 'client', thread: 'main' };
const CUT_OFF = 'Cut off in the middle';
const STOPPED = startOf(OTHER_REPLY);
const OLD_VERSION = ['main', 'A version that was replaced.'];
const UNSAVED = [
  ['cut', CUT_OFF],
  ['cut', 'Eight'],
  OLD_VERSION,
  ['main', 'Never saved.'],
  ['stopped', STOPPED],
];

/** Old work waits for the user, so the fixture's times are moved up to the present. */
function readFixture() {
  const text = readFileSync(new URL('format-1.json', import.meta.url), 'utf8');
  const age = Date.now() - MADE_AT;
  return JSON.parse(text.replace(/(?<=\\":)\d{13}\b/g, (time) => String(Number(time) + age)));
}

const { database, rows } = readFixture();

test.beforeEach(async ({ server, bystander }) => {
  await plant(bystander, database);
  for (const [thread, stored] of Object.entries(rows)) {
    for (const row of stored) server.store.save(thread, row);
  }
  const replies = ['Its replacement.', 'Never saved.', 'Oui, du thé vert 🍵.', CUT_OFF, STOPPED];
  server.scripts.push(...replies);
});

test('a database in format 1 opens whole, from the device alone', async ({ context, open }) => {
  await goOffline(context);
  const threads = {
    main: [
      ...['One', 'Its replacement.', 'Two', 'Three'].map(saved),
      { text: 'Never saved.', outcome: 'complete', onDevice: true },
    ],
    stopped: [saved('Five'), { text: STOPPED, outcome: 'stopped', state: 'pending' }],
    refused: [{ text: 'Six', outcome: 'failed' }],
    deleted: [],
    cut: [saved('Seven'), { text: CUT_OFF, outcome: 'streaming' }, { text: 'Eight' }],
  };

  const tab = await open(ADA);
  for (const [thread, messages] of Object.entries(threads)) {
    await tab.show(thread);
    await tab.shows(...messages);
    expect(tab.snapshot.error).toBeUndefined();
  }
  expect(tab.snapshot.messages[1]).toMatchObject({
    parts: [{ text: CUT_OFF }, { type: 'data-kettle', data: { celsius: 80 } }],
    metadata: { model: 'small' },
  });
  expect(summaryOf(await tab.ask('listUnsaved')).sort()).toEqual(UNSAVED.toSorted());
  const local = await open({ savedBy: 'device', thread: 'local' });
  await local.shows(saved('Thé?'), saved('Oui, du thé vert 🍵.'));

  const contents = (records) => records.filter(({ kind }) => /content|logout/.test(kind));
  expect(contents(await recordsOf(tab.page))).toEqual(contents(database.stores[0].records));
});

test('the work in a database in format 1 is finished, with none of its threads open', async ({
  context,
  server,
  open,
}) => {
  server.say(REPLY);
  const posts = [];
  context.on('request', (it) => it.method() === 'POST' && posts.push(it.postDataJSON()));

  const tab = await open({ ...ADA, thread: 'another' });

  await until(() => Object.keys(rows).map((thread) => server.texts(thread))).toEqual([
    ['One', 'Its replacement.', 'Two', 'Three', 'Never saved.'],
    [],
    ['Five', STOPPED],
    ['Six'],
    ['Seven', CUT_OFF, 'Eight', REPLY],
  ]);
  await until(async () => summaryOf(await tab.ask('listUnsaved'))).toEqual([OLD_VERSION]);
  expect(server.store.isDeleted('deleted')).toBe(true);
  expect(tab.requests).toContain('POST /stopped/stop');
  expect(posts.filter(({ messages }) => messages)).toMatchObject([{ id: 'cut', model: 'large' }]);
});

test('rescue reads a database in format 1, and changes nothing', async ({ bystander }) => {
  const unsaved = await readUnsaved(bystander, { account: 'ada' });

  expect(summaryOf(unsaved)).toEqual(UNSAVED);
  expect(unsaved[0].message).toMatchObject({
    parts: [{ text: CUT_OFF }, { type: 'data-kettle', data: { celsius: 80 } }],
    metadata: { model: 'small', replykeep: { outcome: 'streaming' } },
  });
  expect(summaryOf(await readUnsaved(bystander))).toEqual([
    ['local', 'Thé?'],
    ['local', 'Oui, du thé vert 🍵.'],
  ]);
  expect(await dumpDatabase(bystander)).toEqual(database);
});
