import {
  CUT,
  expect,
  OTHER_REPLY,
  REPLY,
  saved,
  startOf,
  test,
  total,
  until,
} from './support/fixtures.ts';
import { crash, freeze } from './support/mishaps.ts';

const streaming = { text: startOf(REPLY), outcome: 'streaming' };

/** Two tabs that both show the start of a reply, which the first one asked for. */
async function midReply(server, open, options) {
  const release = server.hold(REPLY);
  const [writer, other] = [await open(options), await open(options)];
  await writer.send('Tea?');
  release(CUT);
  for (const tab of [writer, other]) await tab.shows('Tea?', streaming);
  // A turn that has ended cannot be resumed, so the rest waits for the other tab to ask.
  const finishOnResume = () => other.page.waitForResponse('**/stream').then(() => release());
  return { writer, other, tabs: [writer, other], release, finishOnResume };
}

test('both tabs show the live reply, which is generated and saved once', async ({
  server,
  open,
}) => {
  const { tabs, release } = await midReply(server, open, { savedBy: 'client' });
  release();

  for (const tab of tabs) await tab.shows(saved('Tea?'), saved(REPLY));
  expect(server.modelCalls).toHaveLength(1);
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect([total(tabs, /^POST/), total(tabs, /^PUT/)]).toEqual([1, 2]);
});

test('both tabs show the live reply of a server that cannot resume', async ({ server, open }) => {
  server.faults.set({ stockRoute: true });
  const { tabs, release } = await midReply(server, open, { savedBy: 'device' });
  const late = await open({ savedBy: 'device' });
  await late.shows('Tea?', streaming);
  release();

  for (const tab of [...tabs, late]) await tab.shows(saved('Tea?'), saved(REPLY));
  expect(server.modelCalls).toHaveLength(1);
});

for (const [fate, end] of Object.entries({ closes: (page) => page.close(), crashes: crash })) {
  test(`when the writing tab ${fate}, the other finishes at once`, async ({ server, open }) => {
    // Waiting out a silent tab would outlast the test.
    const options = { savedBy: 'client', settings: { takeoverMs: 600_000 } };
    const { writer, other, finishOnResume } = await midReply(server, open, options);

    await Promise.all([finishOnResume(), end(writer.page)]);

    await other.shows(saved('Tea?'), saved(REPLY));
    expect(server.texts()).toEqual(['Tea?', REPLY]);
    expect(server.modelCalls).toHaveLength(1);
  });
}

test('the other tab finishes for a frozen one, which doubles nothing when it thaws', async ({
  server,
  open,
}) => {
  const options = { savedBy: 'client', settings: { takeoverMs: 1500 } };
  const { writer, other, tabs, finishOnResume } = await midReply(server, open, options);
  // A save that is under way as its tab freezes is rightly made again.
  await other.shows(saved('Tea?'), streaming);

  const [, thaw] = await Promise.all([finishOnResume(), freeze(writer.page)]);
  await other.shows(saved('Tea?'), saved(REPLY));
  await writer.shows('Tea?', streaming);
  await thaw();

  await writer.shows(saved('Tea?'), saved(REPLY));
  server.say(OTHER_REPLY);
  await writer.send('Coffee?');
  const texts = ['Tea?', REPLY, 'Coffee?', OTHER_REPLY];
  for (const tab of tabs) await tab.shows(...texts.map(saved));
  expect(server.texts()).toEqual(texts);
  expect([total(tabs, /^POST/), total(tabs, /^PUT/)]).toEqual([2, 4]);
});

test('a reply given up while its tab was frozen is made whole when that thaws', async ({
  server,
  open,
}) => {
  server.faults.set({ stockRoute: true });
  const options = { savedBy: 'device', settings: { takeoverMs: 1500 } };
  const { writer, other, tabs, release } = await midReply(server, open, options);

  const thaw = await freeze(writer.page);
  await other.shows(saved('Tea?'), { text: startOf(REPLY), outcome: 'interrupted' });
  release();
  await thaw();

  for (const tab of tabs) await tab.shows(saved('Tea?'), saved(REPLY));
  expect(server.modelCalls).toHaveLength(1);
});

test('a tab frozen in the middle of a journal write does not hold up the reply', async ({
  server,
  open,
}) => {
  const options = { savedBy: 'client', settings: { takeoverMs: 1500, journalTimeoutMs: 1000 } };
  const { writer, other, tabs, release, finishOnResume } = await midReply(server, open, options);
  await writer.page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (record) {
      // biome-ignore lint/suspicious/noDebugger: this is where the page is to freeze.
      debugger;
      return put.call(this, record);
    };
  });

  const [, thaw] = await Promise.all([finishOnResume(), freeze(writer.page, () => release(1))]);
  await other.shows(saved('Tea?'), { ...saved(REPLY), onDevice: false });
  await thaw();

  for (const tab of tabs) await tab.shows(saved('Tea?'), { ...saved(REPLY), onDevice: true });
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect(server.modelCalls).toHaveLength(1);
});

test('with no Web Locks, as on an insecure page, the other tab still finishes', async ({
  context,
  server,
  open,
}) => {
  await context.addInitScript(() => delete Navigator.prototype.locks);
  const options = { savedBy: 'client', settings: { takeoverMs: 1500 } };
  const { writer, other, finishOnResume } = await midReply(server, open, options);

  await Promise.all([finishOnResume(), crash(writer.page)]);

  await other.shows(saved('Tea?'), saved(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
});

for (const savedBy of ['both', 'device']) {
  test(`simultaneous sends both survive, saved by '${savedBy}'`, async ({ server, open }) => {
    server.say(REPLY);
    server.say(OTHER_REPLY);
    const tabs = [await open({ savedBy }), await open({ savedBy })];
    const prompts = ['Tea?', 'Coffee?'];

    // One signal sets both off, so that neither has heard of the other's prompt.
    for (const [index, { page }] of tabs.entries()) {
      await page.evaluate((text) => {
        window.signal = new BroadcastChannel('go');
        window.signal.onmessage = () => window.chat.sendMessage(text);
      }, prompts[index]);
    }
    await tabs[0].page.evaluate(() => new BroadcastChannel('go').postMessage(''));

    await until(() => server.modelCalls.length).toBe(2);
    const asked = server.modelCalls.map(({ prompt }) => prompt.at(-1).content[0].text);
    expect(asked.toSorted()).toEqual(prompts.toSorted());
    const texts = [asked[0], REPLY, asked[1], OTHER_REPLY];
    for (const tab of tabs) await tab.shows(...texts.map(saved));
    expect(server.texts()).toEqual(savedBy === 'device' ? [] : texts);
    expect(total(tabs, /^POST/)).toBe(2);
  });
}

test('a stop in the other tab stops the reply in both, and the model', async ({ server, open }) => {
  const { other, tabs } = await midReply(server, open);

  await other.call('stop');

  const stopped = { text: startOf(REPLY), outcome: 'stopped', state: 'confirmed' };
  for (const tab of tabs) await tab.shows(saved('Tea?'), stopped);
  await until(() => server.modelCalls[0].abortSignal.aborted).toBe(true);
  expect(server.texts()).toEqual(['Tea?', startOf(REPLY)]);
});
