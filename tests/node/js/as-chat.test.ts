// The object that the AI SDK's hook is given. The hook itself runs in the `backends` suite.

import { describe, expect, test, vi } from 'vitest';
import { asChat } from '../../../js/frameworks/ai-sdk/index.ts';
import { chatError, loaded, openHttp, row, saved, texts, thrownBy } from './support/client.ts';

const TEXTS = ['One', 'Reply 1', 'Two', 'Reply 2'];
const withText = (message, text) => ({ ...message, parts: [{ type: 'text', text }] });

async function twoTurns() {
  const opened = openHttp({ savedBy: 'both' });
  await opened.chat.sendMessage('One');
  await opened.chat.sendMessage('Two');
  await saved(opened.chat, 4);
  return { ...opened, sdk: asChat(opened.chat) };
}

test('one thread gives one object, and anything else is refused', () => {
  const { client, chat } = openHttp();
  expect(asChat(chat)).toBe(asChat(client.thread('t1')));
  expect(thrownBy(() => asChat(client))).toEqual(
    chatError('invalid-argument', 'client.thread(id)'),
  );
});

test('clearError hides the error until the next', async () => {
  const { server, chat } = openHttp();
  const [sdk, onStatus] = [asChat(chat), vi.fn()];
  sdk['~registerStatusCallback'](onStatus);
  server.answers.start = () => new Response(null, { status: 503 });
  await sdk.sendMessage({ text: 'Hi' });
  expect([sdk.status, sdk.error.status]).toEqual(['error', 503]);
  await expect.poll(() => onStatus).toHaveBeenCalled();
  onStatus.mockClear();
  sdk.clearError();
  expect([sdk.status, sdk.error, onStatus.mock.calls.length]).toEqual(['ready', undefined, 1]);
  await sdk.regenerate({ preventDefault() {} });
  expect([sdk.status, sdk.error.status]).toEqual(['error', 503]);
});

test("a message has the store's id, which components send with a vote or an edit", async () => {
  const { server, chat, sdk } = await twoTurns();
  await sdk.sendMessage({ messageId: sdk.messages[2].id, text: 'Three' });
  await saved(chat, 4);
  const stored = server.rows().find((it) => it.parts[0].text === 'Three');
  expect(chat.getSnapshot().messages[2].id).not.toBe(stored.id);
  expect(sdk.messages[2].id).toBe(stored.id);
  expect(sdk.messages).toBe(sdk.messages);

  sdk.messages = [...sdk.messages.slice(0, 2), withText(sdk.messages[2], 'Four')];
  await sdk.regenerate();
  expect(texts(chat)).toEqual(['One', 'Reply 1', 'Four', 'Reply 4']);
});

describe('setMessages', () => {
  test('does nothing with an equal list', async () => {
    const { server, chat, sdk } = await twoTurns();
    const [snapshot, requests] = [chat.getSnapshot(), server.requests.length];
    sdk.messages = structuredClone(sdk.messages);
    await Promise.resolve();
    expect([chat.getSnapshot(), server.requests.length]).toEqual([snapshot, requests]);
  });

  test('seeds a loaded history', async () => {
    const { chat } = openHttp();
    await loaded(chat);
    asChat(chat).messages = [row('p', 'user', 'Hi'), row('r', 'assistant', 'Hello')];
    await saved(chat);
    expect(texts(chat)).toEqual(['Hi', 'Hello']);
  });

  test('drops no reply that a loaded history lacks, and shows what it adds', async () => {
    const { server, chat } = openHttp({ savedBy: 'server' });
    const sdk = asChat(chat);
    await sdk.sendMessage({ text: 'Hi' });
    await saved(chat);
    sdk.messages = server.rows().slice(0, 1);
    expect(texts(chat)).toEqual(['Hi', 'Reply 1']);
    await chat.refetch();
    server.rows().push(row('p', 'user', 'Elsewhere'));
    sdk.messages = [...server.rows()];
    await expect.poll(() => texts(chat)).toEqual(['Hi', 'Reply 1', 'Elsewhere']);
    expect(sdk.error).toBeUndefined();
  });

  test('takes a history that ends at a prompt for no edit', async () => {
    const { server, chat, sdk } = await twoTurns();
    const reads = server.got('load').length;
    sdk.messages = [{ ...server.rows()[0], metadata: { at: 1 } }];
    await expect.poll(() => server.got('load').length).toBeGreaterThan(reads);
    expect([texts(chat), sdk.error]).toEqual([TEXTS, undefined]);
  });

  test("does not add a history with other ids to the device's copy", async () => {
    const { chat } = openHttp();
    const sdk = asChat(chat);
    await sdk.sendMessage({ text: 'Hi' });
    sdk.messages = [row('1', 'user', 'Hi'), row('2', 'assistant', 'Reply 1')];
    await expect.poll(() => sdk.error).toEqual(chatError('invalid-argument', 'importThread'));
    expect(texts(chat)).toEqual(['Hi', 'Reply 1']);
  });

  test('says so if the store has none of a history', async () => {
    const { chat } = openHttp({ savedBy: 'server' });
    await loaded(chat);
    const sdk = asChat(chat);
    sdk.messages = [row('g', 'assistant', 'Welcome')];
    await expect.poll(() => sdk.error).toEqual(chatError('invalid-argument', 'importThread'));
  });

  test('sends a first prompt, if regenerate follows', async () => {
    const { chat } = openHttp({ savedBy: 'server' });
    await loaded(chat);
    const sdk = asChat(chat);
    sdk.messages = [row('p', 'user', 'Hi')];
    await sdk.regenerate();
    expect([texts(chat), sdk.error]).toEqual([['Hi', 'Reply 1'], undefined]);
  });

  test('keeps a regenerate from following a refusal, which a prompt does not hide', async () => {
    const { server, chat, sdk } = await twoTurns();
    sdk.messages = sdk.messages.with(0, withText(sdk.messages[0], 'New'));
    await sdk.regenerate({ messageId: sdk.messages[0].id });
    expect([sdk.error, server.got('start').length]).toEqual([chatError('invalid-argument'), 2]);

    sdk.messages = [];
    await sdk.sendMessage({ text: 'Three' });
    expect(texts(chat)).toEqual([...TEXTS, 'Three', 'Reply 3']);
    expect(sdk.error).toEqual(chatError('invalid-argument', 'client.deleteThread'));
  });

  test('adds messages at the end, and saves them', async () => {
    const { server, chat, sdk } = await twoTurns();
    sdk.messages = [...sdk.messages, row('n', 'assistant', 'A notice')];
    await saved(chat, 5);
    expect(texts(chat)).toEqual([...TEXTS, 'A notice']);
    expect(server.rows().at(-1).parts).toEqual([{ type: 'text', text: 'A notice' }]);
  });

  test.each([
    ['a copy', (prompt) => withText(prompt, 'New')],
    ['a new message', ({ id }) => row(id, 'user', 'New')],
    ['one with a new id', () => row('other', 'user', 'New')],
  ])('edits a prompt that is replaced by %s, if regenerate follows', async (_, edit) => {
    const { server, chat, sdk } = await twoTurns();
    const [prompt] = sdk.messages;
    sdk.messages = [edit(prompt)];
    await sdk.regenerate({ body: { model: 'large' } });
    expect([texts(chat), sdk.error]).toEqual([['New', 'Reply 3'], undefined]);
    expect(server.got('start')[2].body).toMatchObject({ messageId: prompt.id, model: 'large' });
    expect(sdk.messages[0].version).toEqual({ index: 1, count: 2 });
  });

  test('answers an earlier prompt again, if the list ends there and regenerate follows', async () => {
    const { chat, sdk } = await twoTurns();
    sdk.messages = sdk.messages.slice(0, 1);
    await sdk.regenerate();
    expect([texts(chat), sdk.error]).toEqual([['One', 'Reply 3'], undefined]);
  });

  test.each([
    ['client.deleteThread', () => []],
    ['thread.discard', (all) => all.slice(0, -1)],
    ['thread.discard', (all) => all.toSpliced(1, 1)],
    ['call regenerate()', (all) => [withText(all[0], 'New')]],
    ['thread.loadOlder', (all) => [row('old', 'user', 'Old'), ...all]],
    ['thread.refetch', (all) => all.with(1, withText(all[1], 'Other'))],
    ['your own state', (all) => all.with(3, { ...all[3], metadata: { vote: 1 } })],
    ['an array of messages', () => [null]],
  ])('refuses any other use, and names %s', async (words, change) => {
    const { server, chat, sdk } = await twoTurns();
    sdk.messages = change(sdk.messages);
    await expect.poll(() => sdk.error).toEqual(chatError('invalid-argument', words));
    expect([texts(chat), server.rows().length]).toEqual([TEXTS, 4]);

    await sdk.regenerate();
    expect(texts(chat)).toEqual(TEXTS.with(3, 'Reply 3'));
  });
});
