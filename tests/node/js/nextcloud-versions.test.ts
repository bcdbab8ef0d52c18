// What Assistant 3.5 and 4.0 each demand of a request, against a double.

import { describe, expect, test } from 'vitest';
import { conformanceChecks } from '../../../js/tools/testing/index.ts';
import { keeps, startCloud, VERSIONS } from './nextcloud-fixture.ts';
import { chatError, texts } from './support/client.ts';

function fill(cloud, length) {
  const add = (_, index) => cloud.add(index % 2 ? 'assistant' : 'human', `Row ${index}`);
  return Array.from({ length }, add);
}

const idsOf = (rows) => rows.map(({ id }) => id);

describe.for(VERSIONS)('Assistant %s', (version) => {
  test('a chat of 110 rows can be paged, read again, added to and regenerated', async () => {
    const cloud = await startCloud(version);
    const all = fill(cloud, 110).map(({ content }) => content);
    const { chat } = await cloud.open();
    await keeps(chat, all.slice(10));

    await chat.loadOlder();
    await keeps(chat, all);
    await chat.refetch();
    const { hasOlder, error } = chat.getSnapshot();
    expect([hasOlder, error]).toEqual([false, undefined]);

    cloud.model.script('Yes.', 'Certainly.');
    chat.sendMessage('More?');
    await keeps(chat, [...all, 'More?', 'Yes.']);
    chat.regenerate();
    await keeps(chat, [...all, 'More?', 'Certainly.']);
    await expect.poll(cloud.texts).toEqual([...all, 'More?', 'Certainly.']);
  });

  // The system prompt's row takes a place on the oldest page, and 3.5 fails on a page past that.
  test.for([0, 498, 499, 500, 978, 979, 980, 1200])('all of %i rows are read', async (count) => {
    const cloud = await startCloud(version);
    const rows = fill(cloud, count);

    const page = await cloud.backend().loadMessages({ threadId: cloud.threadId, limit: 2000 });

    expect([idsOf(page.messages), page.hasOlder]).toEqual([idsOf(rows), false]);
  });

  test('a system row at the start of a page is not taken for the start of the chat', async () => {
    const cloud = await startCloud(version);
    const rows = [...fill(cloud, 30), cloud.add('system', 'Be brief.'), ...fill(cloud, 499)];

    const page = await cloud.backend().loadMessages({ threadId: cloud.threadId, limit: 2000 });

    expect(idsOf(page.messages)).toEqual(idsOf(rows));
  });

  describe('between two requests of one read', () => {
    async function readOldRows(change) {
      const cloud = await startCloud(version);
      const rows = fill(cloud, 700);
      let requests = 0;
      const backend = cloud.backend({
        fetch(...request) {
          if (++requests === 2) change(cloud, rows);
          return fetch(...request);
        },
      });
      const before = String(rows[250].id);
      const page = await backend.loadMessages({ threadId: cloud.threadId, limit: 100, before });
      expect([idsOf(page.messages), page.hasOlder]).toEqual([idsOf(rows.slice(150, 250)), true]);
    }

    test('new rows repeat nothing', () => readOldRows((cloud) => fill(cloud, 40)));

    test('a few deletions skip nothing', () =>
      readOldRows((cloud, rows) => rows.slice(-5).forEach(cloud.remove)));

    test('many deletions fail the read, and leave no hole in it', async () => {
      const read = readOldRows((cloud, rows) => rows.slice(-60).forEach(cloud.remove));

      await expect(read).rejects.toEqual(chatError('transient', 'changed'));
    });
  });

  test('the prompt "0" is sent', async () => {
    const cloud = await startCloud(version);
    const { chat } = await cloud.open();
    cloud.model.script('Zero.');

    chat.sendMessage('0');

    await keeps(chat, ['0', 'Zero.']);
  });

  test('a blank prompt is not stored, as it would pass for an answer to the agent', async () => {
    const cloud = await startCloud(version);
    cloud.assistant.agent.isInstalled = true;
    const message = { id: 'm', role: 'user', parts: [{ type: 'text', text: ' ' }] };

    const save = cloud.backend().saveMessage({ threadId: cloud.threadId, message });

    await expect(save).rejects.toEqual(chatError('permanent', 'no text'));
    expect(cloud.texts()).toEqual([]);
  });

  test("the agent gets the newest prompt, though another device's clock is ahead", async () => {
    const cloud = await startCloud(version);
    cloud.assistant.agent.isInstalled = true;
    cloud.add('human', 'Earlier', { timestamp: Math.floor(Date.now() / 1000) + 3600 });
    cloud.add('assistant', 'Noted.');
    const { chat } = await cloud.open();

    chat.sendMessage('Later');

    await keeps(chat, ['Earlier', 'Noted.', 'Later', 'Reply 1 to: Later']);
  });

  test('a reply with nothing in it is an error', async () => {
    const cloud = await startCloud(version);
    const { chat } = await cloud.open();
    cloud.model.script('');

    chat.sendMessage('Hi');

    await expect.poll(() => chat.getSnapshot().error).toEqual(chatError('generation', 'empty'));
    expect(texts(chat)).toEqual(['Hi']);
  });

  test('an empty regeneration keeps the old reply', async () => {
    const cloud = await startCloud(version);
    fill(cloud, 2);
    const { chat } = await cloud.open();
    cloud.model.script('');

    chat.regenerate();

    await expect.poll(() => chat.getSnapshot().error).toEqual(chatError('generation', 'empty'));
    await chat.refetch();
    expect(texts(chat)).toEqual(['Row 0', 'Row 1']);
    expect(cloud.texts()).toContain('Row 1');
  });
});

// The suite runs against 4.0 beside the other backends.
describe('conformance with Assistant 3.5', () => {
  let cloud = null;
  const checks = conformanceChecks({
    createBackend: () => cloud.backend(),
    createThread: () => cloud.createThread(),
  });

  test.for(checks)('$name', async ({ name, run }) => {
    cloud = await startCloud('3.5');

    expect(await run()).toBe(/idempotent|^a tool turn|^an edit/.test(name) ? 'skipped' : 'passed');
  });
});
