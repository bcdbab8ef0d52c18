// `journal-0.1.0-mid-work.json` is a dump of what commit 5577211 wrote to fake-indexeddb, taken while
// its page had work in hand. Never regenerate it. Its threads:
//
// approval   A stored reply whose call waits for the user.
// queued     A reply that is streaming, and two prompts behind it. One has an attachment.
// tombstone  A discarded reply, whose deletion the server has not answered.
// unsaved    A reply that the store refused.
// versions   A regenerated reply, whose first version only the device has.

import { beforeEach, describe, expect, test } from 'vitest';
import { loaded, openHttp, saved, states, textOf, texts } from './support/client.ts';
import { readDump } from './support/dump.ts';
import { eventStream, wholeReply } from './support/server.ts';

const { plant, rows } = readDump(new URL('journal-0.1.0-mid-work.json', import.meta.url));

const NOTE = {
  type: 'file',
  mediaType: 'text/plain',
  filename: 'note.txt',
  url: `data:text/plain;base64,${Buffer.from('Green tea 🍵').toString('base64')}`,
};
const ANSWERED = ['Five', 'Half a reply', 'Read this', 'Reply 1', 'And then this', 'Reply 2'];

async function reopen(threadId, prepare = (_server) => {}) {
  const { client, server } = openHttp({ savedBy: 'client' }, { account: 'ada' });
  for (const [id, stored] of Object.entries(rows.ada)) server.rows(id).push(...stored);
  prepare(server);
  const chat = client.thread(threadId);
  await loaded(chat);
  return {
    chat,
    server,
    at: (index) => chat.getSnapshot().messages[index],
    stored: () => server.rows(threadId).map(textOf),
    // The client also resumes the work of the threads that are not open.
    started: () => server.got('start').flatMap(({ body }) => (body.id === threadId ? [body] : [])),
  };
}

/** So that whatever is shown has come from the device. */
function refuseReads(server) {
  server.answers.load = () => new Response(null, { status: 503 });
}

describe.for([0, 40])('after %i days', (days) => {
  beforeEach(() => plant(days));

  test('both versions of a reply are there', async () => {
    const { chat, at } = await reopen('versions');
    await saved(chat);
    expect(texts(chat)).toEqual(['Hello', 'Second answer']);

    await chat.switchVersion(at(1).id, 0);

    expect(texts(chat)).toEqual(['Hello', 'First answer']);
  });

  test('an unsaved reply is still flagged, and retry saves it', async () => {
    const { chat, at, stored } = await reopen('unsaved');
    expect(states(chat)).toEqual(['confirmed', 'unsaved']);

    await chat.retry(at(1).id);

    await saved(chat);
    expect(stored()).toEqual(['Three', 'Never saved']);
  });

  test('a call still waits for approval, though the store cannot be read', async () => {
    const { at } = await reopen('approval', refuseReads);

    expect(at(1).parts.at(-1)).toMatchObject({
      type: 'tool-pay',
      state: 'approval-requested',
      input: { cents: 250 },
      approval: { id: 'ask' },
    });
  });

  test('the approval can be given, and the same reply goes on', async () => {
    const { chat, server, at, started, stored } = await reopen('approval');
    const paid = { type: 'tool-output-available', toolCallId: 'call', output: 'Paid' };
    const [start, ...rest] = wholeReply('a1', ' Done.');
    const usual = server.answers.start;
    server.answers.start = (request) =>
      request.body.id === 'approval' ? eventStream([start, paid, ...rest]) : usual(request);

    await chat.addToolApprovalResponse({ id: 'ask', approved: true });
    await chat.sendMessage();

    const sentCalls = started().map(({ messages }) => messages.at(-1).parts.at(-1));
    expect(sentCalls).toMatchObject([{ approval: { id: 'ask', approved: true } }]);
    await saved(chat);
    expect(at(1).parts[1]).toMatchObject({ state: 'output-available', output: 'Paid' });
    expect(stored()).toEqual(['Buy tea', 'May I pay? Done.']);
  });

  test('a discarded reply stays hidden while the store has its row', async () => {
    const { chat, stored } = await reopen('tombstone', (server) => {
      server.answers.deleteRow = () => new Response(null, { status: 503 });
    });

    await chat.refetch();

    expect(stored()).toEqual(['Four', 'Discarded']);
    expect(texts(chat)).toEqual(['Four']);
  });

  test('the deletion of a discarded reply is carried out', async () => {
    const { chat, stored } = await reopen('tombstone');

    await expect.poll(stored).toEqual(['Four']);
    expect(texts(chat)).toEqual(['Four']);
  });
});

test('queued prompts are sent once and in order, with their attachment and options', async () => {
  await plant();

  const { chat, server, at, started, stored } = await reopen('queued');

  await saved(chat, 6);
  expect(stored()).toEqual(ANSWERED);
  expect(at(1).outcome).toBe('interrupted');
  expect(started().map(({ model, messages }) => [model, messages.at(-1).parts])).toEqual([
    ['small', [NOTE, { type: 'text', text: 'Read this' }]],
    [undefined, [{ type: 'text', text: 'And then this' }]],
  ]);
  expect(server.rows('queued')[2].parts[0]).toEqual(NOTE);
});

test('after 40 days, queued prompts keep their attachment and wait for retry', async () => {
  await plant(40);
  const { chat, at, started } = await reopen('queued');
  await expect.poll(() => states(chat).slice(2)).toEqual(['unsaved', 'unsaved']);
  expect(texts(chat)).toEqual(['Five', 'Half a reply', 'Read this', 'And then this']);
  expect(started()).toEqual([]);

  await chat.retry(at(2).id);

  await expect.poll(() => started()[0]?.messages.at(-1).parts[0]).toEqual(NOTE);
});
