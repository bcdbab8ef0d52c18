// `journal-0.1.0.json` is a dump of what release 0.1.0 wrote to fake-indexeddb, once for the account
// 'ada' and once with no account, with the rows that its server had. Never regenerate it.

import { beforeEach, describe, expect, test } from 'vitest';
import { readUnsaved } from '../../../js/tools/rescue/index.ts';
import { loaded, openHttp, saved, states, textOf, texts } from './support/client.ts';
import { readDump } from './support/dump.ts';

const { plant, rows } = readDump(new URL('journal-0.1.0.json', import.meta.url));

const sortedTexts = (unsaved) => unsaved.map(({ message }) => textOf(message)).sort();

describe.for([
  ['ada', 'ada'],
  [false, 'nobody'],
])('for the account %o', ([account, name]) => {
  const onlyOnDevice = [
    ...['Four', `Only on the device of ${name}`],
    ...['First answer', 'Tea?', 'Green tea 🍵'],
    ...['Two', 'Rolled back'],
    'Never saved',
  ].sort();

  async function reopen(threadId, savedBy = 'client') {
    const { client, server } = openHttp({ savedBy }, { account });
    for (const [id, stored] of Object.entries(rows[account || ''])) server.rows(id).push(...stored);
    const chat = client.thread(threadId);
    await loaded(chat);
    expect(chat.getSnapshot().error).toBeUndefined();
    return { client, chat, server, stored: () => server.rows(threadId).map(textOf) };
  }

  describe.for([0, 40])('after %i days', (days) => {
    beforeEach(() => plant(days));

    test('every thread is listed', async () => {
      const { client } = await reopen('versions');
      client.threads.subscribe(() => {});

      const ids = () => client.threads.getSnapshot().threads.map(({ id }) => id);
      await expect.poll(ids).toEqual(['device', 'unsaved', 'vanished', 'versions']);
    });

    test('each version of a reply and of a prompt is there, with what followed it', async () => {
      const { chat } = await reopen('versions');
      const at = (index) => chat.getSnapshot().messages[index].id;
      await saved(chat, 4);
      expect(texts(chat)).toEqual([`I am ${name}`, 'Second answer', 'Coffee?', 'Black coffee']);

      await chat.switchVersion(at(2), 0);
      expect(texts(chat)).toEqual([`I am ${name}`, 'Second answer', 'Tea?', 'Green tea 🍵']);
      await chat.switchVersion(at(1), 0);
      expect(texts(chat)).toEqual([`I am ${name}`, 'First answer']);
    });

    test('an unsaved reply is still flagged, and retry saves it', async () => {
      const { chat, stored } = await reopen('unsaved');
      expect(texts(chat)).toEqual(['Three', 'Never saved']);
      expect(states(chat)).toEqual(['confirmed', 'unsaved']);

      await chat.retry(chat.getSnapshot().messages[1].id);

      await saved(chat);
      expect(stored()).toEqual(['Three', 'Never saved']);
    });

    test('what was hidden as its rows vanished is in `missing`, and can be restored', async () => {
      const { chat, stored } = await reopen('vanished');
      const { missing } = chat.getSnapshot();
      expect(texts(chat)).toEqual(['One', 'Still stored']);
      expect(missing.map(textOf)).toEqual(['Two', 'Rolled back']);

      for (const { id } of missing) await chat.retry(id);

      await saved(chat, 4);
      expect(stored()).toEqual(['One', 'Still stored', 'Two', 'Rolled back']);
    });

    test('listUnsaved gives all that only the device has', async () => {
      const { client } = await reopen('unsaved');

      expect(sortedTexts(await client.listUnsaved())).toEqual(onlyOnDevice);
    });

    test('a thread that only the device has is whole', async () => {
      const { chat } = await reopen('device', 'device');

      expect(texts(chat)).toEqual(['Four', `Only on the device of ${name}`]);
      await saved(chat);
    });

    test('rescue gives the same', async () => {
      expect(sortedTexts(await readUnsaved({ account }))).toEqual(onlyOnDevice);
    });
  });
});
