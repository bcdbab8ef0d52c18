import { flushSync, hydrate, mount, tick, unmount } from 'svelte';
import { render } from 'svelte/server';
import Chat from './Chat.svelte';

export const svelte = {
  serverHtml:
    '<!--[--><div><output>ready</output><!--[--><p>Hi</p><p>Hello</p><!--]--><nav></nav></div><!--]-->',
  renderOnServer: (first, probe) => render(Chat, { props: { first, probe } }).body,
  mount(target, first, probe, hydrates) {
    const options = { target, props: { first, probe } };
    const app = hydrates ? hydrate(Chat, { ...options, recover: false }) : mount(Chat, options);
    flushSync();
    function update(next) {
      app.update(next);
      return tick();
    }
    return { update, unmount: () => unmount(app) };
  },
};
