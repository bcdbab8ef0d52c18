// @vitest-environment jsdom
// An app that mounts the inspector can still be tested with no browser.
// tests/browser/e2e has the rest.

import { expect, test } from 'vitest';
import { createChatClient } from '../../../dist/index.js';
import { mountDevtools } from '../../../dist/tools/devtools/index.js';
import { memoryBackend } from '../../../dist/tools/testing/index.js';

test('the panel shows a message, forgets it at a logout, and can be removed', async () => {
  const client = createChatClient({ account: false, backend: memoryBackend() });
  const { unmount } = mountDevtools(client, { open: true });
  const { shadowRoot } = document.querySelector('replykeep-devtools');

  await client.thread('t1').sendMessage('Tea?');
  await expect.poll(() => shadowRoot.textContent).toMatch(/user: Tea\?.*Confirmed/);
  await client.logout();
  await expect.poll(() => shadowRoot.textContent).not.toContain('Tea?');

  unmount();
  expect(document.body.children).toHaveLength(0);
});
