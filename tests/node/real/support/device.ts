// A page with default settings, but for two long waits. Its IndexedDB is a double, and an account
// of its own stands in for a device of its own.

import 'fake-indexeddb/auto';
import { randomUUID } from 'node:crypto';
import { openLink } from './link.ts';
import { packageUrl, recipeBackend } from './recipe.ts';
import { until } from './until.ts';

const { createChatClient, lastAssistantMessageIsCompleteWithApprovalResponses } = await import(
  packageUrl('replykeep')
);

export const textOf = ({ parts }) =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

const settings = { longestTurnMs: 30_000, staleReadMs: 5_000 };
const SETTLED = ['confirmed', 'unsaved'];

/** `context` is the test's, whose end closes the page. */
export async function openDevice(context, { recipe, url }, threadId) {
  const [account, link] = [randomUUID(), await openLink(url)];
  context.after(() => {
    device.client?.dispose();
    link.close();
  });

  const device = {
    cut: link.cut,
    snapshot: () => device.chat.getSnapshot(),
    messages: () => device.snapshot().messages,
    texts: () => device.messages().map(textOf),
    states: () => device.messages().map(({ save }) => save.state),
    last: () => device.messages().at(-1),
    parts: (type) => device.last()?.parts.filter((part) => part.type === type) ?? [],
    describe() {
      const { status, error, messages } = device.snapshot();
      const lines = messages.map((it) => JSON.stringify([it.id, it.outcome, it.save, it.parts]));
      return [`status ${status} ${error?.message ?? ''}`, ...lines].join('\n');
    },
    until: (what, isMet) =>
      until(isMet, async () => `${what.call ? await what() : what}, with ${device.describe()}`),
    shows: (text) => device.until(`'${text}'`, () => device.texts().includes(text)),
    settles: () =>
      device.until('every message to be confirmed or unsaved', () => {
        const { loading, status } = device.snapshot();
        const isIdle = !loading && ['ready', 'error'].includes(status);
        return isIdle && device.states().every((state) => SETTLED.includes(state));
      }),
    async reload() {
      // A crash may cost the last moments of a reply, which is not what these tests are about.
      await until(
        () => !device.client || device.messages().every(({ save }) => save.onDevice),
        device.describe,
      );
      device.client?.dispose();
      link.cut();
      const sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithApprovalResponses;
      const backend = await recipeBackend(recipe, link.url);
      device.client = createChatClient({ account, backend, settings, sendAutomaticallyWhen });
      device.chat = device.client.thread(threadId);
      device.chat.subscribe(() => {});
      await device.until('the thread to load', () => !device.snapshot().loading);
    },
  };
  await device.reload();
  return device;
}
