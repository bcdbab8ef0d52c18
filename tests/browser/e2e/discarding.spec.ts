// The demo offers no Discard for a saved message, but a host may.

import { expect, OTHER_REPLY, REPLY, saved, test, until } from './support/fixtures.ts';
import { Tab } from './support/tab.ts';

const EARLIER = ['Hello?', 'Hello.'];
const OLD = ['Tea?', REPLY, 'Milk?', 'No milk.'];

for (const kind of ['reply', 'prompt']) {
  test(`discarding the new version of a ${kind} loses nothing else`, async ({ page, server }) => {
    const NEW = [kind === 'reply' ? 'Tea?' : 'Coffee?', OTHER_REPLY, 'Sugar?', 'One lump.'];
    // Not from `open`, whose witness would object to an old version coming back.
    const tab = new Tab(page, server, {});
    const forkedId = () => tab.snapshot.messages[kind === 'reply' ? 3 : 2].id;
    const converse = async (...texts) => {
      server.say(texts.at(-1));
      await tab.send(texts.at(-2));
      await tab.shows(...texts.map(saved));
    };
    await tab.open();
    await converse(...EARLIER);
    await converse(...EARLIER, ...OLD.slice(0, 2));
    await converse(...EARLIER, ...OLD);
    server.say(OTHER_REPLY);
    if (kind === 'reply') await tab.call('regenerate', { messageId: forkedId() });
    else await tab.call('sendMessage', { messageId: forkedId(), text: NEW[0] });
    await tab.shows(...[...EARLIER, ...NEW.slice(0, 2)].map(saved));
    await converse(...EARLIER, ...NEW);

    expect(await page.evaluate((id) => window.chat.discard(id), forkedId())).toBe(true);

    // The turn after the new version is in the store, and stays on screen.
    const left = [...EARLIER, ...OLD, ...NEW.slice(2)];
    await tab.shows(...left.map(saved));
    await until(() => server.texts()).toEqual(left);
    await tab.reload();
    await tab.shows(...left.map(saved));
  });
}
