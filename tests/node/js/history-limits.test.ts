import { expect, test, vi } from 'vitest';
import { chatError, openHttp, row, texts } from './support/client.ts';

/** A history that always has older rows, each of this many letters. */
function endless(letters, turns = 1) {
  let count = 0;
  const loadMessages = vi.fn(() => {
    const pair = () =>
      ['user', 'assistant'].map((role) => row(`m${count++}`, role, 'x'.repeat(letters)));
    return { messages: Array.from({ length: turns }, pair).flat(), hasOlder: true };
  });
  return loadMessages;
}

test.each([
  ['maxHistoryPages', 1, {}, 1_001],
  ['maxHistoryBytes', 1_000, { maxHistoryBytes: 10_000 }, 5],
])(
  'an endless history is refused at %s, and the prompt is kept',
  async (name, letters, settings, pages) => {
    const loadMessages = endless(letters);
    const { chat, server } = openHttp({ loadMessages }, { settings });
    await chat.refetch();
    const shown = texts(chat).length;
    loadMessages.mockClear();
    await chat.sendMessage('Hi');
    expect(chat.getSnapshot().error).toEqual(chatError('limit', name));
    expect([loadMessages.mock.calls.length, server.got('start')]).toEqual([pages, []]);
    expect([texts(chat).length, texts(chat).at(-1)]).toEqual([shown + 1, 'Hi']);
  },
);

test('a read of many pages takes memory in proportion to its rows', async () => {
  const settings = { maxHistoryPages: 300 };
  const { chat } = openHttp({ loadMessages: endless(100, 50) }, { settings });
  await chat.refetch();
  // This counts the WebAssembly's memory, which never shrinks.
  const before = process.memoryUsage().external;
  await chat.sendMessage('Hi');
  expect(chat.getSnapshot().error).toEqual(chatError('limit', 'maxHistoryPages'));
  expect(process.memoryUsage().external - before).toBeLessThan(30_000 * 3_000);
}, 60_000);

test("a prompt's files are refused past 32 MiB in all, before the last is read", async () => {
  const { chat } = openHttp();
  const [small, large] = [1, 32 << 20].map(
    (size) => new File([new Uint8Array(size)], `${size}.bin`),
  );
  const read = vi.spyOn(large, 'arrayBuffer');
  await chat.sendMessage({ files: [small, large] });
  expect(chat.getSnapshot().error).toEqual(chatError('limit', large.name));
  expect([texts(chat), read.mock.calls]).toEqual([[], []]);
});
