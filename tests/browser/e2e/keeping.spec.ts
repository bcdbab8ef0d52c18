// What the demo offers for a message that the store does not hold, and for other versions.

import { test } from './support/demo.ts';
import { expect, OTHER_REPLY, REPLY, until } from './support/fixtures.ts';

const allSaved = (demo, count) => expect(demo.states).toHaveText(Array(count).fill('confirmed'));

async function converse({ server, demo }, prompt, reply) {
  server.say(reply);
  await demo.send(prompt);
  await expect(demo.bodies.last()).toHaveText(reply);
  await allSaved(demo, await demo.bodies.count());
}

/** Presses Discard within `scope`, agrees, and gives what the page asked. */
async function discard(page, scope) {
  const asked = page.waitForEvent('dialog').then(async (dialog) => {
    await dialog.accept();
    return dialog.message();
  });
  await scope.getByRole('button', { name: 'Discard' }).click();
  return asked;
}

test.beforeEach(({ demo }) => demo.open());

for (const kind of ['reply', 'prompt']) {
  const EARLIER = ['Hello?', 'Hello.'];
  const OLD = ['Tea?', REPLY, 'Milk?', 'No milk.'];
  const NEW = [kind === 'reply' ? 'Tea?' : 'Coffee?', OTHER_REPLY, 'Sugar?', 'One lump.'];

  test(`discarding the old version of a ${kind} loses nothing else`, async ({
    page,
    server,
    demo,
  }) => {
    const forked = page.locator('.message').nth(kind === 'reply' ? 3 : 2);
    const left = [...EARLIER, ...NEW];
    await converse({ server, demo }, ...EARLIER);
    await converse({ server, demo }, ...OLD.slice(0, 2));
    await converse({ server, demo }, ...OLD.slice(2));
    server.say(OTHER_REPLY);
    await forked.getByRole('button', { name: kind === 'reply' ? 'Regenerate' : 'Edit' }).click();
    if (kind === 'prompt') {
      await page.keyboard.press('ControlOrMeta+a');
      await page.keyboard.type('Coffee?\n');
    }
    await expect(demo.bodies).toHaveText([...EARLIER, ...NEW.slice(0, 2)]);
    await allSaved(demo, 4);
    await converse({ server, demo }, ...NEW.slice(2));
    // The version that the store holds has nothing to be decided.
    await expect(forked.getByRole('button', { name: 'Discard' })).toHaveCount(0);
    await demo.click('Previous version');
    await expect(demo.bodies).toHaveText([...EARLIER, ...OLD]);

    const question = await discard(page, forked);
    expect(question).toContain('The other versions stay');
    expect(question.includes('and its reply')).toBe(kind === 'prompt');

    await expect(demo.bodies).toHaveText(left);
    await allSaved(demo, left.length);
    await until(() => server.texts(demo.thread())).toEqual(left);
    await page.reload();
    await expect(demo.bodies).toHaveText(left);
    await allSaved(demo, left.length);

    // The turn after the old one is on the device alone, and takes its place as a version.
    await demo.click('Previous version');
    const before = kind === 'reply' ? [...EARLIER, 'Tea?'] : EARLIER;
    await expect(demo.bodies).toHaveText([...before, ...OLD.slice(2)]);
  });
}

test('Dismiss ends the warning, and keeps the reply', async ({ page, server, demo }) => {
  await page.getByLabel('Who saves').selectOption('server');
  server.faults.set({ replyNotStored: true });
  server.say(REPLY);
  await demo.send('Tea?');

  await demo.click('Dismiss');

  const states = ['confirmed', 'accepted · on this device'];
  await expect(demo.states).toHaveText(states);
  await page.reload();
  await expect(demo.bodies).toHaveText(['Tea?', REPLY]);
  await expect(demo.states).toHaveText(states);
  expect(server.texts(demo.thread())).toEqual(['Tea?']);
});

test('messages that the store loses can be restored or discarded', async ({
  page,
  server,
  demo,
}) => {
  const missing = page.getByRole('region', { name: 'No longer in the store' });
  const items = missing.getByRole('listitem');
  await converse({ server, demo }, 'Tea?', REPLY);
  await converse({ server, demo }, '<b>Coffee?</b>', OTHER_REPLY);
  await expect(missing).toBeHidden();
  for (const { id } of server.store.rows(demo.thread()).slice(2)) {
    server.store.lose(demo.thread(), id);
  }
  // A reconnect makes the page read the thread again.
  await page.context().setOffline(true);
  await page.context().setOffline(false);
  await expect(items.locator('.body')).toHaveText(['<b>Coffee?</b>', OTHER_REPLY]);
  await expect(demo.bodies).toHaveText(['Tea?', REPLY]);

  await items.first().getByRole('button', { name: 'Restore' }).click();
  await expect(demo.bodies).toHaveText(['Tea?', REPLY, '<b>Coffee?</b>']);
  await allSaved(demo, 3);
  expect(await discard(page, items)).toContain('removed from this device and from the saved chat');

  await expect(missing).toBeHidden();
  expect(server.texts(demo.thread())).toEqual(['Tea?', REPLY, '<b>Coffee?</b>']);
});
