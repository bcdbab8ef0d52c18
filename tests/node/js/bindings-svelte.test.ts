// @vitest-environment happy-dom

import { expect, test } from 'vitest';
import { Chat } from '../../../js/frameworks/svelte/index.ts';
import { bindingContract } from './support/bindings/contract.ts';
import { mount, newClient, nextReply } from './support/bindings/stage.ts';
import { svelte } from './support/bindings/svelte.ts';
import { textOf } from './support/client.ts';

bindingContract(svelte);

test('a delta does not rerun an effect that reads only the status', async () => {
  const { client, server } = newClient();
  const page = mount(svelte, { client, id: 't1' });
  const reply = nextReply(server);
  page.chat.sendMessage('Go');
  reply.say('One');
  await page.shows('Go', 'One');
  const before = [...page.probe.statuses];
  expect(before.at(-1)).toBe('streaming');
  reply.say(' two');
  await page.shows('Go', 'One two');
  expect(page.probe.statuses).toEqual(before);
});

test('outside a component it needs no effect, and follows a getter', async () => {
  let id = 't1';
  const chat = new Chat({
    client: newClient().client,
    get id() {
      return id;
    },
  });
  await chat.sendMessage('Go');
  expect(textOf(chat.lastMessage)).toBe('Reply 1');
  id = 't2';
  expect([chat.id, chat.messages]).toEqual(['t2', []]);
});
