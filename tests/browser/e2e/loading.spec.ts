import { expect, test } from './support/fixtures.ts';

const BAD_FILES = [
  ['a missing WASM file', '/missing.wasm', /missing\.wasm.*404/],
  [
    'an HTML page in place of the WASM file',
    '/tests/browser/e2e/support/bare.html',
    /text\/html.*not Web/,
  ],
];

for (const [name, wasm, cause] of BAD_FILES) {
  test(`${name} is named as the cause, and the prompt stays`, async ({ server, open }) => {
    const tab = await open({ wasm });
    await tab.send('Tea?');
    await tab.shows({ text: 'Tea?', state: 'unsaved' });
    expect(tab.snapshot).toMatchObject({
      status: 'error',
      error: { name: 'ChatError', code: 'wasm', message: expect.stringMatching(cause) },
    });
    expect(server.modelCalls).toEqual([]);
  });
}
