import { type ChatClient, createChatClient, httpBackend, type Message } from 'replykeep';
import { API, type Client, toRow, until } from '../client.ts';
import { storageIdle } from '../storage.ts';
import { isSettled, textOf, Viewer } from '../viewer.ts';

let chats: ChatClient;

/** With all its safety on: each message is journaled, and read back from the server's store. */
export const client: Client = {
  dialect: 'ai-sdk',
  start(fetch, { account, dialect: format, savedBy = 'both', settings: given }) {
    chats?.dispose();
    const backend = httpBackend({
      api: API,
      savedBy,
      history: 'last',
      fetch,
      format,
      // The server stores the prompt under its id, which a model's own request would not carry.
      prepareSendMessagesRequest:
        format && (({ body, messages }) => ({ body: { ...body, messages } })),
    });
    // On a busy machine the default could give up on the journal, which would flatter the figures.
    const settings = { journalTimeoutMs: 60_000, ...given };
    chats = createChatClient({
      account: account ?? false,
      backend,
      settings,
      wasm: '/replykeep.wasm',
    });
    chats.on('error', ({ error }) => reportError(error));
    globalThis.viewer = new Viewer(chats);
    return chats.ready;
  },
  async open({ id, history, show }) {
    const chat = chats.thread(id, { messages: history.map(toRow) });
    const messages = (): readonly Message[] => chat.getSnapshot().messages;
    const unsubscribe = chat.subscribe(() => show(textOf(messages().at(-1))));
    await until(chat, () => !chat.getSnapshot().loading && messages().length === history.length);
    return {
      async stored() {
        await until(chat, () => messages().every(isSettled));
        await storageIdle();
      },
      async send(text, file) {
        await chat.sendMessage(file ? { text, files: [file] } : text);
        await until(chat, () => messages().slice(-2).every(isSettled));
        await storageIdle();
      },
      count: () => messages().length,
      release() {
        unsubscribe();
        chats.release(id);
      },
    };
  },
  async reopen(id, length) {
    const chat = chats.thread(id);
    await until(chat, () => chat.getSnapshot().messages.length >= length);
    return () => chat.getSnapshot().messages.map(textOf);
  },
};
