// biome-ignore-all lint/correctness/useHookAtTopLevel: that rule is React's.

import { createApp, createSSRApp, h, nextTick, shallowRef } from 'vue';
import { renderToString } from 'vue/server-renderer';
import {
  ChatProvider,
  MessageNotice,
  useChat,
  useChatClient,
  useThreads,
  VersionPicker,
} from '../../../../../js/frameworks/vue/index.ts';
import { textOf } from '../client.ts';

function Line({ message, probe }) {
  probe.renders.push(textOf(message));
  return h('p', textOf(message));
}

function chatApp(options, probe) {
  return {
    setup() {
      const chat = useChat(options);
      const { threads } = useThreads(() => ({ client: options.value.client }));
      const fields = Object.entries(chat);
      probe.read = () =>
        Object.fromEntries(fields.map(([name, it]) => [name, 'value' in it ? it.value : it]));
      return () =>
        h('div', [
          h('output', chat.status.value),
          ...chat.messages.value.map((message) => h(Line, { key: message.id, message, probe })),
          h('nav', threads.value.map(({ title }) => title).join()),
        ]);
    },
  };
}

function providerApp(options, probe) {
  const ProvidedChat = {
    setup() {
      probe.clients.add(useChatClient());
      return chatApp(shallowRef({ id: 't1' }), probe).setup();
    },
  };
  const slots = { default: () => h(ProvidedChat), fallback: () => h('p', 'Waiting') };
  return { render: () => h(ChatProvider, options.value, slots) };
}

function noticesApp({ value: { words, ...options } }, probe) {
  return {
    setup() {
      const chat = useChat(options);
      probe.read = () => chat;
      const line = (message) =>
        h('div', { key: message.id }, [
          h('p', textOf(message)),
          h(MessageNotice, { message, chat, words, className: 'note' }),
          h(VersionPicker, { message, chat, words }),
        ]);
      return () => chat.messages.value.map(line);
    },
  };
}

const vueDriver = (app) => ({
  serverHtml: '<div><output>ready</output><p>Hi</p><p>Hello</p><nav></nav></div>',
  renderOnServer: (options, probe) => renderToString(createSSRApp(app(shallowRef(options), probe))),
  mount(element, first, probe, hydrates) {
    const options = shallowRef(first);
    const root = (hydrates ? createSSRApp : createApp)(app(options, probe));
    root.mount(element);
    function update(next) {
      options.value = next;
      return nextTick();
    }
    return { update, unmount: () => root.unmount() };
  },
});

export const vue = vueDriver(chatApp);
export const vueNotices = vueDriver(noticesApp);
export const vueProvider = vueDriver(providerApp);
