import { startNextcloud } from '../../../www/doubles/nextcloud/index.ts';
import { test as base, expect, POLLING } from './harness.ts';

export { VERSIONS } from '../../../www/doubles/nextcloud/assistant.ts';
export { expect };

export const PROMPT = 'What is the capital of Portugal?';
export const REPLY = 'It is Lisbon.';

export const until = (read) => expect.poll(read, POLLING);
export const stored = (text) => ({ text, save: { state: 'confirmed' } });
export const unsaved = (text, why = /./) => ({
  text,
  save: { state: 'unsaved', onDevice: true, reason: expect.stringMatching(why) },
});

/** `cloud` is the double. `open` starts replykeep on a thread, and `chat` is a new one, opened. */
export const test = base.extend({
  version: ['4.0', { option: true }],
  cloud: async ({ version }, use) => {
    const cloud = await startNextcloud({ token: 'secret', version });
    await use({
      ...cloud,
      texts: ({ id }) => cloud.rows(id).map(({ text }) => text),
      statuses: () => [...cloud.assistant.tasks.values()].map(({ status }) => status),
    });
    await cloud.close();
  },
  open: ({ app, cloud }, use) =>
    use(async (threadId, { settings, account, ...options } = {}) => {
      const headers = { authorization: 'Bearer secret' };
      const all = { baseUrl: cloud.url, headers, pollEveryMs: 20, ...options };
      await app.start('replykeep/nextcloud', 'nextcloudBackend', all, { settings, account });
      return app.open(threadId);
    }),
  chat: async ({ cloud, open }, use) => {
    await use(await open(cloud.createThread()));
    expect(cloud.requests).not.toContain('GET regenerate');
  },
});

/** Sends the prompt, and leaves the model waiting after two words of the reply. */
export async function beginReply(cloud, chat) {
  cloud.model.script(REPLY);
  cloud.model.hold(2);
  await chat.send(PROMPT);
  await chat.shows([PROMPT, { text: 'It is', outcome: 'streaming' }]);
}

export async function expectKept(cloud, chat, texts) {
  await chat.keeps(texts);
  await until(() => cloud.texts(chat)).toEqual(texts);
}
