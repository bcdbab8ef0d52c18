// @vitest-environment happy-dom

import { expect, test } from 'vitest';
import { chat, expected } from './chat.mjs';

test.for([1, 2])('under happy-dom, test %i confirms its own chat alone', async () => {
  expect([typeof document, typeof indexedDB]).toEqual(['object', 'undefined']);

  expect(await chat()).toEqual(expected);
});
