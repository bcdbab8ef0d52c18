// A file's data stays out of the WebAssembly, and is whole wherever it comes out. The server is a
// double, and IndexedDB is fake-indexeddb.

import { randomBytes } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { FileData } from '../../../js/core/file-data.ts';
import { readUnsaved } from '../../../js/tools/rescue/index.ts';
import init from '../../../js/wasm/replykeep.js';
import { chatError, loaded, openHttp, row, saved, states, texts } from './support/client.ts';
import { eventStream } from './support/server.ts';

const urlOf = (bytes) => `data:image/png;base64,${bytes.toString('base64')}`;
const partOf = (url) => ({ type: 'file', mediaType: 'image/png', url });
const urlIn = (message) => message.parts.find(({ type }) => type === 'file')?.url;
const shown = (chat, index = 0) => urlIn(chat.getSnapshot().messages[index] ?? { parts: [] });
const photo = (length = 100_000) => urlOf(randomBytes(length));

/** So that a failure does not print megabytes. */
const isShown = (chat, url) => expect.poll(() => shown(chat) === url).toBe(true);

test('a file is shown, sent, read back and kept, and the module never holds it', async () => {
  const bytes = randomBytes(5_000_001);
  const { chat, server, client } = openHttp({ savedBy: 'server' });
  await chat.sendMessage({ text: 'Look', files: [new File([bytes], 'a', { type: 'image/png' })] });
  await saved(chat);
  await isShown(chat, urlOf(bytes));
  expect(urlIn(server.got('start')[0].body.messages[0]) === urlOf(bytes)).toBe(true);
  expect(chat.getSnapshot().messages[0].save.localOnly).toBeUndefined();

  client.dispose();
  const next = openHttp({ savedBy: 'server' });
  next.server.answers.load = () => new Response(null, { status: 503 });
  await loaded(next.chat);
  await isShown(next.chat, urlOf(bytes));
  const memory = Object.values(await init()).find((it) => it instanceof WebAssembly.Memory);
  expect(memory.buffer.byteLength).toBeLessThan(bytes.length);
});

test('another tab shows it, and can send one of its own', async () => {
  const [first, second] = [openHttp(), openHttp()];
  const urls = [photo(), photo()];
  await Promise.all([loaded(first.chat), loaded(second.chat)]);
  await Promise.all([
    first.chat.sendMessage({ files: [partOf(urls[0])] }),
    second.chat.sendMessage({ files: [partOf(urls[1])] }),
  ]);
  for (const { chat } of [first, second]) {
    await saved(chat, 4);
    expect([shown(chat, 0), shown(chat, 2)].sort().join() === urls.sort().join()).toBe(true);
  }
});

test('an export, a rescue and the report of a logout have it whole', async () => {
  const url = photo();
  const { chat, client } = openHttp();
  await chat.sendMessage({ files: [partOf(url)] });
  await saved(chat);
  expect(urlIn((await client.exportThread('t1')).messages[0].message) === url).toBe(true);
  expect(urlIn((await readUnsaved({ account: false }))[0].message) === url).toBe(true);
  client.dispose();

  // This client has to load the thread for the report, and lets go of it before the purge ends.
  const { client: next } = openHttp();
  next.release('t1');
  expect(urlIn((await next.logout()).unsaved[0].message) === url).toBe(true);
});

test.for([500, 65_535, 133_000])('a store that cuts it at %i does not replace it', async (kept) => {
  const url = photo();
  const { chat, server } = openHttp({ savedBy: 'server' });
  await loaded(chat);
  const cut = { id: 'p', role: 'user', parts: [partOf(url.slice(0, kept))] };
  server.answers.load = () =>
    Response.json(server.rows('t1').map((it) => (it.id === 'p' ? cut : it)));
  await chat.sendMessage({ id: 'p', files: [partOf(url)] });
  await saved(chat);
  await isShown(chat, url);
  expect(chat.getSnapshot().messages[0].save.localOnly).toEqual(['file']);
});

/** The server streams each of these files as the reply 'r', and stores only `stored`. */
function draw(server, urls, stored) {
  server.answers.start = ({ body }) => {
    const reply = { id: 'r', role: 'assistant', parts: [partOf(stored)] };
    if (server.rows('t1').length === 0) server.rows('t1').push(body.messages.at(-1), reply);
    const opening = [{ type: 'start', messageId: 'r' }, { type: 'start-step' }];
    return eventStream([...opening, partOf(urls.shift()), { type: 'finish' }]);
  };
}

test("a streamed file is told from another's row", async () => {
  const [first, second] = [photo(), photo()];
  const { chat, server } = openHttp({ savedBy: 'server' });
  draw(server, [first, second], first);
  await chat.sendMessage('Draw');
  await saved(chat);
  await chat.regenerate();
  await expect.poll(() => states(chat)).toEqual(['confirmed', 'unsaved']);
  expect(shown(chat, 1) === second).toBe(true);
});

test('a streamed file is not replaced by a row that lacks its last bytes', async () => {
  const url = photo();
  const { chat, server } = openHttp({ savedBy: 'server' });
  draw(server, [url], url.slice(0, -4));
  await chat.sendMessage('Draw');
  await saved(chat);
  expect(chat.getSnapshot().messages[1].save.localOnly).toEqual(['file']);
});

test('files count towards the limit on a history', async () => {
  const settings = { maxHistoryBytes: 50_000 };
  const { chat, server } = openHttp({ savedBy: 'server' }, { settings });
  server.rows('t1').push({ id: 'p', role: 'user', parts: [partOf(photo())] });
  await loaded(chat);
  expect(chat.getSnapshot().error).toEqual(chatError('limit', 'maxHistoryBytes'));
});

test("files count towards the device's budget", async () => {
  const options = { settings: { deviceBudgetBytes: 50_000 } };
  const { chat, client, server } = openHttp({ savedBy: 'server' }, options);
  server.rows('t1').push({ id: 'p', role: 'user', parts: [partOf(photo())] });
  server.rows('t1').push(row('r', 'assistant', 'A cat'));
  await loaded(chat);
  await expect.poll(() => chat.getSnapshot().messages[1]?.save.onDevice).toBe(true);
  await expect.poll(() => chat.getSnapshot().messages[0].save.onDevice).toBe(false);
  expect(states(chat)).toEqual(['confirmed', 'confirmed']);
  client.dispose();
});

test('text that looks like a file or its stub stays text', async () => {
  const text = `${JSON.stringify(partOf(photo(2_000)))} \x7f999999999:${crypto.randomUUID()}`;
  const { chat, server } = openHttp({ savedBy: 'server' });
  await chat.sendMessage({ text, files: [partOf(photo())] });
  await saved(chat);
  expect([texts(chat)[0], server.rows('t1')[0].parts[1].text]).toEqual([text, text]);
});

test('a released thread’s files are forgotten, and come back with it', async () => {
  const [url, detach] = [photo(), vi.spyOn(FileData.prototype, 'detach')];
  const { chat, client } = openHttp();
  await chat.sendMessage({ files: [partOf(url)] });
  await saved(chat);
  const sent = detach.mock.results.findIndex(({ value }) => value.includes('\x7f'));
  const [files, json] = [detach.mock.contexts[sent], detach.mock.results[sent].value];
  detach.mockRestore();
  expect(files.attach(json).includes(url)).toBe(true);

  client.release('t1');
  await expect.poll(() => files.attach(json) === json).toBe(true);
  await loaded(client.thread('t1'));
  await isShown(client.thread('t1'), url);
});
