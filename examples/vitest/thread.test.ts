import { createChatClient } from 'replykeep';
import { memoryBackend } from 'replykeep/testing';
import { expect, onTestFinished, test } from 'vitest';

test('a reply that could not be saved is kept, and saved on retry', async () => {
  const backend = memoryBackend({ replies: ['Start with email.'] });
  const client = createChatClient({ account: false, backend, settings: { maxAttempts: 1 } });
  onTestFinished(() => client.dispose());
  const chat = client.thread('t1');
  const reply = () => chat.getSnapshot().messages[1];

  backend.hold(1);
  chat.sendMessage({ text: 'Plan my day' });
  await expect.poll(() => reply()?.outcome).toBe('streaming');
  backend.fail('save');
  backend.release();
  await expect.poll(() => reply().save.state).toBe('unsaved');
  expect(reply().parts).toMatchObject([{ type: 'text', text: 'Start with email.' }]);

  backend.mend();
  chat.retry(reply().id);
  await expect.poll(() => reply().save.state).toBe('confirmed');
  expect(backend.rows('t1')).toHaveLength(2);
});
