import { flushSync, hydrate, mount, tick, unmount } from 'svelte';
import { render } from 'svelte/server';
import Chat from './Chat.svelte';
import Notices from './Notices.svelte';
import Provider from './Provider.svelte';

const svelteDriver = (App) => ({
  serverHtml:
    '<!--[--><div><output>ready</output><!--[--><p>Hi</p><p>Hello</p><!--]--><nav></nav></div><!--]-->',
  renderOnServer: (first, probe) => render(App, { props: { first, probe } }).body,
  mount(target, first, probe, hydrates) {
    const options = { target, props: { first, probe } };
    const app = hydrates ? hydrate(App, { ...options, recover: false }) : mount(App, options);
    flushSync();
    function update(next) {
      app.update(next);
      return tick();
    }
    return { update, unmount: () => unmount(app) };
  },
});

export const svelte = svelteDriver(Chat);
export const svelteNotices = svelteDriver(Notices);
export const svelteProvider = svelteDriver(Provider);
