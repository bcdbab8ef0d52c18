import { createElement as h, memo, StrictMode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot, hydrateRoot } from 'react-dom/client';
import { renderToString } from 'react-dom/server';
import {
  ChatProvider,
  MessageNotice,
  useChat,
  useChatClient,
  useThreads,
  VersionPicker,
} from '../../../../../js/frameworks/react/index.ts';
import { textOf } from '../client.ts';

const Line = memo(({ message, probe }) => {
  probe.renders.push(textOf(message));
  return h('p', null, textOf(message));
});

function Chat({ options, probe }) {
  const chat = useChat(options);
  const { threads } = useThreads({ client: options.client });
  probe.read = () => chat;
  const lines = chat.messages.map((message) => h(Line, { key: message.id, message, probe }));
  const titles = threads.map(({ title }) => title).join();
  return h('div', null, h('output', null, chat.status), lines, h('nav', null, titles));
}

export function reactDriver(Component, wrap) {
  const app = (options, probe) => wrap(h(Component, { options, probe }));
  return {
    serverHtml: '<div><output>ready</output><p>Hi</p><p>Hello</p><nav></nav></div>',
    renderOnServer: (options, probe) => renderToString(app(options, probe)),
    mount(element, options, probe, hydrates) {
      const thrown = [];
      const root = hydrates
        ? hydrateRoot(element, app(options, probe), { onRecoverableError: console.error })
        : createRoot(element, { onUncaughtError: (error) => thrown.push(error) });
      function update(next) {
        flushSync(() => root.render(app(next, probe)));
        if (thrown.length > 0) throw thrown[0];
      }
      if (!hydrates) update(options);
      return { update, unmount: () => root.unmount() };
    },
  };
}

function ProvidedChat({ probe }) {
  probe.clients.add(useChatClient());
  return h(Chat, { options: { id: 't1' }, probe });
}

function Provider({ options, probe }) {
  const fallback = h('p', null, 'Waiting');
  return h(ChatProvider, { ...options, fallback }, h(ProvidedChat, { probe }));
}

function Notices({ options: { words, ...options }, probe }) {
  const chat = useChat(options);
  probe.read = () => chat;
  const line = (message) =>
    h(
      'div',
      { key: message.id },
      h('p', null, textOf(message)),
      h(MessageNotice, { message, chat, words, className: 'note' }),
      h(VersionPicker, { message, chat, words }),
    );
  return chat.messages.map(line);
}

export const reactNotices = reactDriver(Notices, (app) => h(StrictMode, null, app));
export const reactProvider = reactDriver(Provider, (app) => h(StrictMode, null, app));
export const react = reactDriver(Chat, (app) => app);
export const strictReact = reactDriver(Chat, (app) => h(StrictMode, null, app));
