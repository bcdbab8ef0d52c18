import { readFileSync } from 'node:fs';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { memoryBackend } from '../../../js/tools/testing/index.ts';
import { chatError, saved, states, texts } from './support/client.ts';
import { htmlPage } from './support/server.ts';

const bytes = readFileSync(new URL('../../../js/wasm/replykeep_bg.wasm', import.meta.url));
// A release names the module of its imports by its own hash.
const [{ module: release }] = WebAssembly.Module.imports(new WebAssembly.Module(bytes));
const otherRelease = Buffer.from(
  bytes.toString('latin1').replaceAll(release, 'previous'),
  'latin1',
);
const wasm = '/assets/replykeep.wasm';

// The module is loaded once for each copy of the package, so each test imports its own.
beforeEach(() => void vi.resetModules());

async function openFresh(download = async () => new Response(bytes)) {
  const fetch = vi.fn(download);
  vi.stubGlobal('fetch', fetch);
  const { createChatClient } = await import('../../../js/index.ts');
  const backend = memoryBackend({ replies: ['A', 'B'] });
  const client = createChatClient({ account: false, backend, wasm });
  onTestFinished(() => client.dispose());
  return { client, backend, fetch, chat: client.thread('t1') };
}

describe('outside a browser', () => {
  test.for([
    ['subscribe', ({ chat }) => chat.subscribe(() => {})],
    ['command', ({ chat }) => chat.refetch()],
    ['read of `ready`', ({ client }) => client.ready],
  ])('nothing starts until the first %s', async ([, wake]) => {
    const opened = await openFresh();
    opened.client.on('error', () => {});
    expect(opened.chat.getSnapshot()).toMatchObject({ messages: [], loading: true });
    await new Promise(setImmediate);
    expect(opened.fetch).not.toHaveBeenCalled();

    wake(opened);

    expect(opened.fetch).toHaveBeenCalledExactlyOnceWith(wasm);
  });
});

test('where there is a document, loading starts at once, and once for all clients', async () => {
  vi.stubGlobal('document', new EventTarget());

  const [first, second] = [await openFresh(), await openFresh()];

  expect(first.fetch).toHaveBeenCalledOnce();
  await second.client.ready;
  expect(second.fetch).not.toHaveBeenCalled();
});

test('prompts sent before `ready` show at once, and go out in order', async () => {
  const download = Promise.withResolvers();
  const { chat } = await openFresh(() => download.promise);
  const counts = [];
  chat.subscribe(() => counts.push(texts(chat).length));

  const sent = [chat.sendMessage('One'), chat.sendMessage('Two')];
  expect([texts(chat), chat.getSnapshot().status]).toEqual([['One', 'Two'], 'submitted']);
  download.resolve(new Response(bytes));
  await Promise.all(sent);

  await saved(chat, 4);
  expect(texts(chat)).toEqual(['One', 'A', 'Two', 'B']);
  expect(Math.min(...counts)).toBe(2);
});

test('if the runtime traps, what is on screen stays, and says that it is not safe', async () => {
  const { chat, backend } = await openFresh();
  backend.hold(1);
  const sent = chat.sendMessage('Hi');
  await expect.poll(() => texts(chat)).toEqual(['Hi', 'A']);
  await expect.poll(() => states(chat)).toEqual(['confirmed', 'pending']);
  // No input is known to trap the real module, so this one call is a double.
  const { Runtime } = await import('../../../js/wasm/replykeep.js');
  vi.spyOn(Runtime.prototype, 'command').mockImplementationOnce(() => {
    throw new WebAssembly.RuntimeError('unreachable');
  });

  await Promise.all([chat.refetch(), sent]);

  expect(chat.getSnapshot().error).toEqual(chatError('wasm', 'has crashed'));
  expect(texts(chat)).toEqual(['Hi', 'A']);
  expect(states(chat)).toEqual(['confirmed', 'unsaved']);
  expect(chat.getSnapshot().messages[1].outcome).toBe('interrupted');
});

describe('a WASM file that cannot be used', () => {
  test.for([
    ['missing', async () => htmlPage('Not found', 404), `${wasm}: the server answered 404`],
    ['the index page', async () => htmlPage('App'), 'text/html, not WebAssembly'],
    ['cut short', async () => new Response(bytes.subarray(0, 999)), 'It is damaged'],
    ['of another release', async () => new Response(otherRelease), 'from another version'],
    ['unreachable', () => Promise.reject(new TypeError('Failed to fetch')), 'Failed to fetch'],
  ])('is named when it is %s, and prompts stay on screen', async ([, download, words]) => {
    const { client, chat } = await openFresh(download);
    const events = [];
    client.on('error', (event) => events.push(event));

    await chat.sendMessage('Before');
    await chat.sendMessage('After');

    const error = chatError('wasm', words);
    await expect(client.ready).rejects.toEqual(error);
    expect(chat.getSnapshot()).toMatchObject({ status: 'error', loading: false, error });
    expect(texts(chat)).toEqual(['Before', 'After']);
    expect(states(chat)).toEqual(['unsaved', 'unsaved']);
    expect(client.thread('t2').getSnapshot().error).toEqual(error);
    expect(events).toEqual([{ type: 'error', error }]);
  });

  test('is not blamed where WebAssembly is turned off', async () => {
    const download = Promise.withResolvers();
    const { client } = await openFresh(() => download.promise);
    const response = new Response(bytes);
    vi.stubGlobal('WebAssembly', undefined);
    onTestFinished(() => void vi.unstubAllGlobals());
    download.resolve(response);

    await expect(client.ready).rejects.toEqual(chatError('wasm', 'turned off in this browser'));
  });

  test('is asked for again by the next client', async () => {
    const failed = await openFresh(async () => htmlPage('Bad gateway', 502));
    await expect(failed.client.ready).rejects.toEqual(chatError('wasm'));

    const { chat } = await openFresh();
    await chat.sendMessage('Hi');

    expect(texts(chat)).toEqual(['Hi', 'A']);
  });
});
