// A page that uses the public API with its default settings, and notes all that it is told.

import { afterEach } from 'vitest';
import { createChatClient } from '../../../../../js/index.ts';
import { readUnsaved } from '../../../../../js/tools/rescue/index.ts';
import { done, pass, SECOND, settle } from './clock.ts';
import { newDevice } from './device.ts';
import { textOf, textsOf } from './messages.ts';

const ACCOUNT = 'ada';

const clients = [];

// This runs before the clock's hook, so the clients end while their globals are still there.
afterEach(() => {
  for (const client of clients.splice(0)) client.dispose();
});

/** Opens the thread 't1', unless `thread` names another, and gives it a second to load. */
export async function openTab(backend, options = {}) {
  const { thread = 't1', ...clientOptions } = options;
  const [events, finishes, snapshots] = [[], [], []];
  const onFinish = (finish) => void finishes.push(finish);
  const client = createChatClient({ account: ACCOUNT, backend, onFinish, ...clientOptions });
  clients.push(client);
  client.on('*', (event) => events.push(event));
  const chat = client.thread(thread);
  chat.subscribe(() => snapshots.push(chat.getSnapshot()));
  // The WebAssembly compiles in real time.
  await client.ready;
  await pass(SECOND);

  const tab = {
    client,
    chat,
    finishes,
    /** All that was ever on screen. */
    snapshots,
    events: (type) => events.filter((event) => event.type === type),
    snapshot: chat.getSnapshot,
    messages: () => chat.getSnapshot().messages,
    last: () => tab.messages().at(-1),
    texts: () => textsOf(tab.messages()),
    states: () => tab.messages().map(({ save }) => save.state),
    message: (text) => tab.messages().find((message) => textOf(message) === text),
    unsavedTexts: async () => textsIn(await done(client.listUnsaved())),
    exportedTexts: async () => textsIn((await done(client.exportThread(thread))).messages),

    /** Gives a command, and waits for all that follows from it. */
    async act(method, ...args) {
      chat[method](...args);
      await settle();
    },
    async send(...prompts) {
      for (const prompt of prompts) await tab.act('sendMessage', prompt);
    },
    async close() {
      await pass(SECOND);
      client.dispose();
    },
    async reload() {
      await tab.close();
      return openTab(backend, options);
    },
    async moveToNewDevice() {
      await tab.close();
      newDevice();
      return openTab(backend, options);
    },
  };
  return tab;
}

const textsIn = (entries) => entries.map(({ message }) => textOf(message));

export const rescuedTexts = async () => textsIn(await done(readUnsaved({ account: ACCOUNT })));
