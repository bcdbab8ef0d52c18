import { expect, onTestFinished } from 'vitest';
import { nextcloudBackend } from '../../../js/backends/nextcloud/index.ts';
import { startNextcloud } from '../../../www/doubles/nextcloud/index.ts';
import { loaded, open, textOf } from './support/client.ts';

export { VERSIONS } from '../../../www/doubles/nextcloud/assistant.ts';

/** A double with one chat, and the means to open that chat on a device. */
export async function startCloud(version) {
  const cloud = await startNextcloud({ version });
  onTestFinished(cloud.close);
  const threadId = cloud.createThread();
  const backend = (options) =>
    nextcloudBackend({ baseUrl: cloud.url, pollEveryMs: 10, ...options });
  return {
    ...cloud,
    threadId,
    backend,
    add: (...row) => cloud.assistant.insert(Number(threadId), ...row),
    remove: ({ id }) => cloud.assistant.remove(Number(threadId), id),
    texts: () => cloud.rows(threadId).map(({ text }) => text),
    /** Each `account` has its own storage, and so stands for a device. */
    async open({ account = 'laptop', fetch, ...options } = {}) {
      const { client } = open(backend({ fetch }), { account, ...options });
      const chat = client.thread(threadId);
      await loaded(chat);
      return { client, chat };
    },
  };
}

/** Waits for a thread at rest with exactly these texts, all of them confirmed. */
export function keeps(chat, texts) {
  const read = () => {
    const { status, messages } = chat.getSnapshot();
    return [status, ...messages.map((message) => [textOf(message), message.save.state])];
  };
  return expect.poll(read).toEqual(['ready', ...texts.map((text) => [text, 'confirmed'])]);
}
