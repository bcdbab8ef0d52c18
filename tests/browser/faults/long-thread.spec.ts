// A thread too long to load in one go.

import { expect, test, textOf, until } from './support/fixtures.ts';

for (const [length, shownFirst] of [
  [200, 200],
  [201, 30],
]) {
  test(`of ${length} messages on the device, the last ${shownFirst} are shown first`, async ({
    server,
    open,
  }) => {
    // Long enough to fill several packs, each of which is read by itself.
    const texts = Array.from({ length }, (_, index) => `Old ${index} `.padEnd(3_000, '.'));
    for (const text of texts) server.seed('user', text);
    const tab = await open({ settings: { pageSize: length } });
    await tab.shows(...texts.map((text) => ({ text, onDevice: true })));
    const before = tab.witness.snapshots.length;

    await tab.reload();

    await until(() => tab.snapshot.messages.map(textOf)).toEqual(texts);
    const first = tab.witness.snapshots.slice(before).find(({ messages }) => messages.length > 0);
    expect(first.messages.map(textOf)).toEqual(texts.slice(-shownFirst));
  });
}
