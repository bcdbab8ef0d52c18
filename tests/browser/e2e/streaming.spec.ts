import {
  CUT,
  expect,
  OTHER_REPLY,
  REPLY,
  saved,
  startOf,
  test,
  until,
} from './support/fixtures.ts';

const START = startOf(REPLY);
const STREAMING = { text: START, outcome: 'streaming' };
const RESUME = /^GET \/t1\/stream$/;

/** Sends a prompt and lets the start of the reply through. Returns what lets out more. */
async function beginReply(server, tab) {
  const release = server.hold(REPLY);
  await tab.send('Tea?');
  release(CUT);
  await tab.shows('Tea?', STREAMING);
  return release;
}

async function expectOneWholeTurn(server, tab) {
  await tab.shows(saved('Tea?'), saved(REPLY));
  expect(server.texts()).toEqual(['Tea?', REPLY]);
  expect(server.modelCalls).toHaveLength(1);
  expect(server.faults.active(), 'faults that never struck').toEqual([]);
}

test.describe('The connection resets, or the body ends with no terminal event', () => {
  for (const fault of ['connectionReset', 'bodyEndsEarly']) {
    test(`${fault}: resumed`, async ({ server, open }) => {
      server.faults.set({ [fault]: 1 });
      const tab = await open();
      const release = await beginReply(server, tab);
      // The cut swallows this word, so only a resumed stream can show it.
      release(1);
      await tab.shows('Tea?', { text: `${START} on`, outcome: 'streaming' });
      release();
      await expectOneWholeTurn(server, tab);
    });

    test(`${fault}: refetched whole`, async ({ server, open }) => {
      server.faults.set({ [fault]: 1 });
      const tab = await open();
      const release = await beginReply(server, tab);
      await tab.page.route('**/stream', async (route) => {
        await until(() => server.texts()).toContain(REPLY);
        await route.continue();
      });
      const probe = tab.page.waitForResponse('**/stream');
      release();
      expect((await probe).status()).toBe(204);
      await expectOneWholeTurn(server, tab);
    });
  }
});

test("The response to the prompt's POST is lost", async ({ server, open }) => {
  const release = server.hold(REPLY);
  server.faults.set({ promptResponseLost: 1 });
  const tab = await open();
  await tab.send('Tea?');
  release(CUT);
  await tab.shows('Tea?', STREAMING);
  release();
  await expectOneWholeTurn(server, tab);
  expect(tab.count(/^POST \/$/)).toBe(1);
});

test.describe('A stock AI SDK route with no other routes', () => {
  const endings = {
    cut: { outcome: 'interrupted', end: (_, release) => release(1) },
    stopped: { outcome: 'stopped', end: (tab) => tab.call('stop') },
    reloaded: {
      outcome: 'interrupted',
      end: (tab) => tab.journals(START).then(() => tab.reload()),
    },
  };
  for (const [name, { outcome, end }] of Object.entries(endings)) {
    test(`${name} mid-reply`, async ({ server, open }) => {
      server.faults.set({ stockRoute: true, connectionReset: name === 'cut' ? 1 : 0 });
      expect((await fetch(`${server.url}/api/chat/t1/stream`)).status).toBe(404);
      const tab = await open({ savedBy: 'device' });
      await end(tab, await beginReply(server, tab));
      const partial = { text: START, outcome, state: 'confirmed' };
      await tab.shows(saved('Tea?'), partial);
      expect(tab.snapshot.status).toBe('ready');

      server.say(OTHER_REPLY);
      await tab.send('Coffee?');
      await tab.shows(saved('Tea?'), partial, saved('Coffee?'), saved(OTHER_REPLY));
      await tab.reload();
      await tab.shows(saved('Tea?'), partial, saved('Coffee?'), saved(OTHER_REPLY));
      expect(server.modelCalls.map(({ prompt }) => prompt.length)).toEqual([1, 3]);
      expect(server.texts()).toEqual([]);
    });
  }
});

test('The server has lost the turn', async ({ server, open }) => {
  server.faults.set({ turnLost: true });
  const tab = await open({ settings: { longestTurnMs: 2000 } });
  const release = await beginReply(server, tab);
  release(1);
  const partial = { text: START, outcome: 'interrupted' };
  await tab.shows(saved('Tea?'), { ...partial, onDevice: true });
  await tab.reload();
  await tab.shows(saved('Tea?'), partial);

  // Once the longest turn has passed, the partial is stored, and marked as one.
  await tab.shows(saved('Tea?'), { ...partial, state: 'confirmed' });
  expect(server.texts()).toEqual(['Tea?', START]);
  await (await open()).shows(saved('Tea?'), partial);
});

test.describe('Reload mid-reply, or open the thread in a fresh browser', () => {
  for (const savedBy of ['both', 'client']) {
    test(`reload, under '${savedBy}'`, async ({ server, open }) => {
      const tab = await open({ savedBy });
      const release = await beginReply(server, tab);
      await tab.journals(START);
      await tab.reload();
      release(1);
      await tab.shows('Tea?', { text: `${START} on`, outcome: 'streaming' });
      release();
      await expectOneWholeTurn(server, tab);
    });
  }

  test('a fresh browser', async ({ server, open }) => {
    const first = await open();
    const release = await beginReply(server, first);
    const second = await open();
    await second.shows('Tea?', STREAMING);
    release();
    await expectOneWholeTurn(server, second);
    await expectOneWholeTurn(server, first);
  });
});

test('Reconnect while another thread is on screen; done is missed', async ({ server, open }) => {
  server.faults.set({ silence: 1 });
  const tab = await open();
  const release = await beginReply(server, tab);
  await tab.show('t2');
  await tab.page.context().setOffline(true);
  await until(() => tab.snapshot.connection).toBe('offline');
  release();
  await until(() => server.texts()).toContain(REPLY);
  await tab.page.context().setOffline(false);
  // The reply is fetched while its thread is off screen, not because of the return.
  await tab.journals(REPLY);
  await tab.show('t1');
  await expectOneWholeTurn(server, tab);
});

test('Two minutes of silence', async ({ server, open }) => {
  const tab = await open();
  await tab.page.clock.install();
  await tab.reload();
  const release = await beginReply(server, tab);
  const probes = tab.count(RESUME);
  await tab.page.clock.fastForward('02:00');
  await until(() => tab.count(RESUME)).toBeGreaterThan(probes);
  await tab.shows('Tea?', STREAMING);
  release();
  await expectOneWholeTurn(server, tab);
});

// HTTP has no push, so the news of such a turn can only come with the next reconnect.
test('The server starts a turn by itself and its done is missed', async ({ server, open }) => {
  server.say(REPLY);
  const tab = await open();
  await tab.send('Tea?');
  await tab.shows(saved('Tea?'), saved(REPLY));
  await tab.page.context().setOffline(true);
  await until(() => tab.snapshot.connection).toBe('offline');
  server.seed('assistant', 'Your tea is ready.');
  await tab.page.context().setOffline(false);
  await tab.shows(saved('Tea?'), saved(REPLY), saved('Your tea is ready.'));
  expect(server.texts()).toEqual(['Tea?', REPLY, 'Your tea is ready.']);
});
