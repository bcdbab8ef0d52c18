import { expect, OTHER_REPLY, REPLY, saved, test, total, until } from './support/fixtures.ts';
import { goOffline } from './support/mishaps.ts';

test('offline, a thread opens from the device', async ({ context, server, open }) => {
  server.seed('user', 'Tea?');
  server.seed('assistant', REPLY);
  const online = await open();
  await online.shows({ text: 'Tea?', onDevice: true }, { text: REPLY, onDevice: true });
  await online.page.close();

  await goOffline(context);
  const tab = await open();

  await tab.shows(saved('Tea?'), saved(REPLY));
  expect(tab.snapshot.connection).toBe('offline');
});

test('offline, prompts wait in order, survive a reload and are sent once', async ({
  context,
  server,
  open,
}) => {
  server.say(REPLY);
  server.say(OTHER_REPLY);
  const tabs = [await open(), await open()];
  const waiting = ['Tea?', 'Coffee?'].map((text) => ({ text, state: 'pending', onDevice: true }));
  await goOffline(context);

  for (const { text } of waiting) await tabs[0].send(text);
  for (const tab of tabs) await tab.shows(...waiting);
  await tabs[0].reload();
  await tabs[0].shows(...waiting);
  expect(server.modelCalls).toEqual([]);
  await context.setOffline(false);

  const texts = ['Tea?', REPLY, 'Coffee?', OTHER_REPLY];
  for (const tab of tabs) await tab.shows(...texts.map(saved));
  expect(server.texts()).toEqual(texts);
  expect(total(tabs, /^POST/)).toBe(2);
});

test('a prompt left offline in a closed tab is sent by a tab that shows another thread', async ({
  context,
  server,
  open,
}) => {
  server.say(REPLY);
  const [author, other] = [await open(), await open({ thread: 't2' })];
  await goOffline(context);
  await author.send('Tea?');
  await author.shows({ text: 'Tea?', state: 'pending', onDevice: true });
  await author.page.close();

  await context.setOffline(false);

  await until(() => server.texts()).toEqual(['Tea?', REPLY]);
  await other.show('t1');
  await other.shows(saved('Tea?'), saved(REPLY));
  expect(total([author, other], /^POST/)).toBe(1);
});
