// @vitest-environment happy-dom

import { expect, onTestFinished, test } from 'vitest';
import { computed, effectScope, reactive, ref } from 'vue';
import { Chat, useChat } from '../../../js/frameworks/vue/index.ts';
import { mountDevtools } from '../../../js/tools/devtools/index.ts';
import { bindingContract } from './support/bindings/contract.ts';
import { HISTORY, newClient } from './support/bindings/stage.ts';
import { vue } from './support/bindings/vue.ts';
import { row, textOf } from './support/client.ts';

bindingContract(vue);

function inStore(options) {
  const scope = effectScope();
  onTestFinished(() => scope.stop());
  return scope.run(() => useChat(options));
}

test('outside a component, `id`, `messages` and `body` may each be a ref', async () => {
  const { client, server } = newClient();
  const [id, messages, body] = [ref('t1'), ref(HISTORY), ref({ model: 'a' })];
  const chat = inStore({ client, id, messages, body });
  const lines = () => chat.messages.value.map(textOf);
  expect(lines()).toEqual(['Hi', 'Hello']);

  id.value = 't2';
  messages.value = [row('x', 'user', 'Elsewhere')];
  body.value = { model: 'b' };
  await chat.sendMessage('Go');
  expect(server.got('start')[0].body).toMatchObject({ id: 't2', model: 'b' });
  await expect.poll(lines).toEqual(['Elsewhere', 'Go', 'Reply 1']);
});

test('the options may be a reactive object', async () => {
  const options = reactive({ client: newClient().client, id: 't1', body: { model: 'a' } });
  const chat = inStore(options);
  await chat.sendMessage('Go');
  await expect.poll(() => chat.messages.value).toHaveLength(2);
  options.id = 't2';
  expect([chat.id.value, chat.messages.value]).toEqual(['t2', []]);
});

test('the fields of a Chat are reactive, also when it is kept in a ref', async () => {
  const chat = ref(new Chat({ client: newClient().client, id: 't1', messages: HISTORY }));
  const last = computed(() => textOf(chat.value.lastMessage));
  expect([chat.value.id, last.value]).toEqual(['t1', 'Hello']);
  await chat.value.sendMessage('Go');
  await expect.poll(() => last.value).toBe('Reply 1');
});

test('the inspector takes a client that a store has made reactive', async () => {
  const { client } = reactive(newClient());
  const { report, unmount } = mountDevtools(client);
  onTestFinished(unmount);
  await client.thread('t1').sendMessage('Go');
  expect(JSON.parse(report()).threads).toMatchObject([{ messages: 2 }]);
});
