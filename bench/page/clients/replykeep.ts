import { type ChatClient, createChatClient, httpBackend, type Message } from 'replykeep';
import { API, type Client, toRow, until } from '../client.ts';
import { storageIdle } from '../storage.ts';

let chats: ChatClient;

const isSettled = (message?: Message): boolean =>
  message?.save.state === 'confirmed' && message.save.onDevice;

/** With all its safety on: each message is journaled, and read back from the server's store. */
export const client: Client = {
  dialect: 'ai-sdk',
  start(fetch, { dialect: format, settings: given }) {
    chats?.dispose();
    const backend = httpBackend({
      api: API,
      savedBy: 'both',
      history: 'last',
      fetch,
      format,
      // The server stores the prompt under its id, which a model's own request would not carry.
      prepareSendMessagesRequest:
        format && (({ body, messages }) => ({ body: { ...body, messages } })),
    });
    // On a busy machine the default could give up on the journal, which would flatter the figures.
    const settings = { journalTimeoutMs: 60_000, ...given };
    chats = createChatClient({ account: false, backend, settings, wasm: '/replykeep.wasm' });
    chats.on('error', ({ error }) => reportError(error));
    return chats.ready;
  },
  async open({ id, history, show }) {
    const chat = chats.thread(id, { messages: history.map(toRow) });
    const messages = (): readonly Message[] => chat.getSnapshot().messages;
    const unsubscribe = chat.subscribe(() => {
      show(String(messages().at(-1)?.parts.at(-1)?.text ?? ''));
    });
    await until(chat, () => !chat.getSnapshot().loading && messages().every(isSettled));
    await storageIdle();
    return {
      async send(text) {
        await chat.sendMessage(text);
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
  },
};
