import { dumpDatabase, readUnsaved } from './support/database.ts';
import {
  CUT,
  expect,
  OTHER_REPLY,
  REPLY,
  saved,
  startOf,
  test,
  textOf,
} from './support/fixtures.ts';

test('after a deploy that lost the WASM, the error is clear and the text can be read', async ({
  context,
  server,
  open,
}) => {
  server.faults.set({ saveFails: true });
  server.say(REPLY);
  const release = server.hold(OTHER_REPLY);
  const before = await open({ account: 'ada' });
  await before.send('Tea?');
  await before.shows(saved('Tea?'), { text: REPLY, state: 'unsaved' });
  await before.send('Coffee?');
  release(CUT);
  await before.journals(startOf(OTHER_REPLY));
  await before.page.goto(`${server.url}/tests/browser/e2e/support/bare.html`);
  const database = await dumpDatabase(before.page);

  await context.route('**/*.wasm', (route) => route.fulfill({ status: 404 }));
  const broken = await open({ account: 'ada' });
  const unsaved = await readUnsaved(broken.page, { account: 'ada' });

  const error = { code: 'wasm', message: expect.stringMatching(/replykeep_bg\.wasm.*404/) };
  expect(broken.snapshot.error).toMatchObject(error);
  const replies = unsaved.filter(({ message }) => message.role === 'assistant');
  expect(replies.map(({ threadId, message }) => [threadId, textOf(message)])).toEqual([
    ['t1', REPLY],
    ['t1', startOf(OTHER_REPLY)],
  ]);
  expect(await dumpDatabase(broken.page)).toEqual(database);

  await context.unrouteAll();
  server.faults.set({ saveFails: false });
  release();
  const mended = await open({ account: 'ada' });
  await mended.shows(saved('Tea?'), saved(REPLY), saved('Coffee?'), saved(OTHER_REPLY));
});

test('rescue makes no database, and a client can then make its own', async ({
  page,
  server,
  open,
}) => {
  await page.goto(`${server.url}/tests/browser/e2e/support/bare.html`);

  expect(await readUnsaved(page)).toEqual([]);
  expect(await page.evaluate(() => indexedDB.databases())).toEqual([]);

  server.say(REPLY);
  const tab = await open({ savedBy: 'device' });
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), saved(REPLY));
});
