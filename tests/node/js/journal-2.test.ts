// `journal-2.json` is a dump of format 2 in fake-indexeddb. Never regenerate it. Each account has
// one thread, whose first 172 messages are in a pack:
//
// ada   Copies of a store's rows, and then a prompt with a file.
// bob   Messages that only the device has. The last reply has been regenerated.

import { beforeEach, expect, test } from 'vitest';
import { readUnsaved } from '../../../js/tools/rescue/index.ts';
import { loaded, openHttp, saved, textOf, texts } from './support/client.ts';
import { readDump } from './support/dump.ts';

const { plant } = readDump(new URL('journal-2.json', import.meta.url));
const LINES = Array.from({ length: 202 }, (_, n) => `Line ${n}`);

beforeEach(() => plant(40));

test("copies of a store's rows open with their ids, and with their file", async () => {
  const { chat, server } = openHttp({ savedBy: 'client' }, { account: 'ada' });
  server.answers.load = () => new Response(null, { status: 503 });
  await loaded(chat);
  await saved(chat, 204);

  const { messages } = chat.getSnapshot();
  expect(texts(chat)).toEqual([...LINES, 'Look', 'Reply 1']);
  expect(messages.slice(0, 202).map((it) => it.serverId)).toEqual(LINES.map((_, n) => `m${n}`));
  expect(messages[202].parts[0].url).toBe(
    `data:image/png;base64,${btoa('0123456789'.repeat(120))}`,
  );
  expect(await readUnsaved({ account: 'ada' })).toEqual([]);
});

test('what only the device has opens whole, and can be rescued', async () => {
  const { chat } = openHttp({}, { account: 'bob' });
  await loaded(chat);
  expect(texts(chat)).toEqual([...LINES.slice(0, -1), 'Reply 1']);
  const rescued = await readUnsaved({ account: 'bob' });
  expect(rescued.map(({ message }) => textOf(message))).toEqual([...LINES, 'Reply 1']);

  await chat.switchVersion(chat.getSnapshot().messages.at(-1).id, 0);
  expect(texts(chat)).toEqual(LINES);
});
