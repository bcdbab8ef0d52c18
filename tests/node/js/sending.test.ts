// Attachments, the queue, edits that need a truncation, and the callbacks.

import { describe, expect, test, vi } from 'vitest';
import { chatError, loaded, openHttp, saved, texts } from './support/client.ts';
import { eventStream, opening, wholeReply } from './support/server.ts';

const note = () => new File(['Grüezi'], 'a.txt', { type: 'text/plain' });
const url = `data:text/plain;base64,${Buffer.from('Grüezi').toString('base64')}`;
const part = { type: 'file', mediaType: 'text/plain', filename: 'a.txt', url };
const promptsOf = (server) => server.got('start').map(({ body }) => body.messages.at(-1).parts);

describe('an attachment', () => {
  test('survives being offline and a reload', async () => {
    vi.stubGlobal('navigator', { onLine: false });
    const unreachable = vi.fn().mockRejectedValue(new TypeError('Failed to fetch'));
    const first = openHttp({ fetch: unreachable });
    first.chat.sendMessage({ text: 'See', files: [note()] });
    expect(first.client.isSafeToLeave()).toBe(false);
    const waiting = { queued: true, save: { onDevice: true } };
    await expect.poll(() => first.chat.getSnapshot().messages).toMatchObject([waiting]);
    first.client.dispose();

    vi.stubGlobal('navigator', { onLine: true });
    const { chat, server } = openHttp();
    await loaded(chat);

    await saved(chat);
    expect(unreachable.mock.calls.filter(([, { method }]) => method !== 'GET')).toEqual([]);
    expect(promptsOf(server)).toEqual([[part, { type: 'text', text: 'See' }]]);
  });

  test('is read from a list that is reset, or a blob URL that is revoked, right after', async () => {
    const { chat, server } = openHttp();
    const list = { 0: note(), length: 1 };
    const blobUrl = URL.createObjectURL(note());

    chat.sendMessage({ files: list });
    list.length = 0;
    chat.sendMessage({ files: [{ ...part, url: blobUrl }] });
    URL.revokeObjectURL(blobUrl);
    await chat.sendMessage('Last');

    expect(promptsOf(server)).toEqual([[part], [part], [{ type: 'text', text: 'Last' }]]);
  });

  test('keeps every byte of a large file with no type', async () => {
    const { chat, server } = openHttp();
    const bytes = Buffer.from(Uint8Array.from({ length: 300_000 }, (_, index) => index));

    await chat.sendMessage({ files: [new File([bytes], 'b')] });

    const expected = `data:application/octet-stream;base64,${bytes.toString('base64')}`;
    expect(promptsOf(server)[0][0].url === expected).toBe(true);
  });

  test('that cannot be read is named, and holds up no later prompt', async () => {
    const onError = vi.fn();
    const { chat } = openHttp({}, { onError });
    const blobUrl = URL.createObjectURL(note());
    URL.revokeObjectURL(blobUrl);

    chat.sendMessage({ files: [{ ...part, url: blobUrl }] });
    await chat.sendMessage('Next');

    expect(onError.mock.calls).toEqual([
      [chatError('invalid-argument', "'a.txt'"), { threadId: 't1' }],
    ]);
    expect(texts(chat)).toEqual(['Next', 'Reply 1']);
  });
});

test('a queued prompt is marked, and discarding it cancels it', async () => {
  const { chat, server } = openHttp();
  server.once('start', () => eventStream(opening('r', 'So'), { staysOpen: true }));
  chat.sendMessage('One');
  await expect.poll(() => texts(chat)).toEqual(['One', 'So']);

  const sent = chat.sendMessage({ id: 'p2', text: 'Two' });
  expect(chat.getSnapshot().messages.map((it) => it.queued)).toEqual([undefined, undefined, true]);
  await chat.discard('p2');
  await sent;

  expect([texts(chat), chat.getSnapshot().status]).toEqual([['One', 'So'], 'streaming']);
});

describe('truncate', () => {
  async function answered() {
    const truncate = vi.fn(({ messageId }) => {
      const index = server.rows().findIndex(({ id }) => id === messageId);
      if (index < 0) return new Response(null, { status: 404 });
      server.rows().length = index;
    });
    const { chat, server } = openHttp({ savedBy: 'both', truncate });
    await chat.sendMessage({ id: 'p', text: 'One' });
    await saved(chat);
    return { chat, server, truncate };
  }

  test('runs ahead of an edit, which can be retried once the prompt is gone', async () => {
    const { chat, server, truncate } = await answered();
    server.once('start', () => new Response(null, { status: 503 }));

    await chat.sendMessage({ text: 'Uno', messageId: 'p' });
    expect([server.rows(), chat.getSnapshot().status]).toEqual([[], 'error']);
    await chat.retry('p');

    await saved(chat);
    expect(texts(chat)).toEqual(['Uno', 'Reply 2']);
    expect(truncate).toHaveBeenCalledWith(expect.objectContaining({ threadId: 't1' }));
  });

  test('that fails starts no turn, and discarding the edit restores the thread', async () => {
    const { chat, server, truncate } = await answered();
    const before = structuredClone(server.rows());
    truncate.mockImplementation(() => {
      server.rows().length = 0;
      throw new Error('Lost');
    });

    await chat.sendMessage({ text: 'Uno', messageId: 'p' });
    expect(chat.getSnapshot().error).toEqual(chatError('transient', 'Lost'));
    await chat.discard('p');

    await expect.poll(() => server.rows()).toMatchObject(before);
    expect([texts(chat), server.got('start').length]).toEqual([['One', 'Reply 1'], 1]);
  });
});

describe('callbacks', () => {
  test('onData gets each chunk once through a replay, with its thread', async () => {
    const onData = vi.fn();
    const { chat, server } = openHttp({}, { onData });
    const [start, ...rest] = wholeReply('r', 'So');
    const chunks = [1, 2, 3].map((data) => ({ type: 'data-n', data, transient: true }));
    server.once('start', () => eventStream([start, ...chunks.slice(0, 2)]));
    server.once('resume', () => eventStream([start, ...chunks, ...rest]));

    await chat.sendMessage('Hi');

    expect(onData.mock.calls).toEqual(chunks.map((chunk) => [chunk, { threadId: 't1' }]));
    expect(chat.getSnapshot().messages[1].parts).toHaveLength(1);
  });

  test("onFinish has the SDK's fields, and a thread's own replaces the client's", async () => {
    const [ofClient, onFinish] = [vi.fn(), vi.fn()];
    const { client, chat, server } = openHttp({}, { onFinish: ofClient });
    client.thread('t1', { onFinish });
    const end = { type: 'finish', finishReason: 'length' };
    server.once('start', () => eventStream([...opening('r', 'So'), end]));

    await chat.sendMessage('Hi');
    await client.thread('t2').sendMessage('Ho');

    const flags = { isAbort: false, isDisconnect: false, isError: false };
    const told = {
      ...flags,
      message: { id: 'r' },
      messages: [{}, { id: 'r' }],
      finishReason: 'length',
    };
    await expect.poll(() => onFinish.mock.calls).toMatchObject([[{ ...told, threadId: 't1' }]]);
    await expect.poll(() => ofClient.mock.calls).toMatchObject([[{ threadId: 't2' }]]);
  });

  test('a regeneration that fails is told to onError and onFinish, with its text', async () => {
    const [onError, onFinish] = [vi.fn(), vi.fn()];
    const { chat, server } = openHttp({}, { onError, onFinish });
    await chat.sendMessage('Hi');
    const failure = { type: 'error', errorText: 'Overloaded' };
    server.once('start', () => eventStream([...opening('r', 'So'), failure]));

    await chat.regenerate();

    const told = { isError: true, message: { id: 'r', outcome: 'failed' } };
    await expect.poll(() => onFinish.mock.calls[1]).toMatchObject([told]);
    expect(onError.mock.calls).toEqual([[chatError('generation', 'Overl'), { threadId: 't1' }]]);
  });
});
