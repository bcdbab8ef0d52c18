// Runs before every test file. A `fetch` reaches only a server that this process has started.

import { subscribe } from 'node:diagnostics_channel';
import { afterEach, expect } from 'vitest';

const origins = new Set();
const strays = [];
const { fetch } = globalThis;

subscribe('tracing:net.server.listen:asyncEnd', ({ server }) => {
  const origin = `http://127.0.0.1:${server.address().port}`;
  origins.add(origin);
  server.once('close', () => origins.delete(origin));
});

globalThis.fetch = async (input, init) => {
  const url = String(input.url ?? input);
  if (/^(blob|data):/.test(url) || origins.has(URL.parse(url)?.origin)) return fetch(input, init);
  strays.push(url);
  throw new TypeError(`No test serves ${url}.`);
};

// The runtime takes a failed request in its stride, so throwing alone would not fail the test.
afterEach(() => expect(strays.splice(0), 'Stray requests').toEqual([]));
