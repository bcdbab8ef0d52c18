// A browser's globals, as doubles. Each test begins on a new device that is online.

import { IDBFactory } from 'fake-indexeddb';
import 'fake-indexeddb/auto';
import { beforeEach, vi } from 'vitest';
import { done } from './clock.ts';

beforeEach(() => {
  newDevice();
  // The runtime's jitter comes from here, and a failure should repeat.
  let seed = 1;
  vi.spyOn(Math, 'random').mockImplementation(() => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  });
});

/** Tabs that open from now on share nothing with the earlier ones, which should be closed. */
export function newDevice() {
  const page = new EventTarget();
  for (const method of ['addEventListener', 'removeEventListener', 'dispatchEvent']) {
    vi.stubGlobal(method, page[method].bind(page));
  }
  vi.stubGlobal('navigator', { onLine: true });
  vi.stubGlobal('indexedDB', new IDBFactory());
  vi.stubGlobal('BroadcastChannel', channelClass());
}

/** Node's own channel delivers in real time, which the virtual clock would outrun. */
function channelClass() {
  const channels = new Set();
  return class Channel extends EventTarget {
    constructor(name) {
      super();
      this.name = name;
      channels.add(this);
    }

    postMessage(message) {
      for (const other of channels) {
        if (other === this || other.name !== this.name) continue;
        const event = new MessageEvent('message', { data: structuredClone(message) });
        setImmediate(() => channels.has(other) && other.dispatchEvent(event));
      }
    }

    close() {
      channels.delete(this);
    }
  };
}

/** Changes what the browser says, and not what can be reached. */
export function setOnLine(onLine) {
  navigator.onLine = onLine;
  dispatchEvent(new Event(onLine ? 'online' : 'offline'));
}

/** All that IndexedDB holds, as one text to search, whatever the shape of its records. */
export async function storedText() {
  const resultOf = (request) =>
    new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
  const records = [];
  for (const { name } of await indexedDB.databases()) {
    const database = await done(resultOf(indexedDB.open(name)));
    for (const store of database.objectStoreNames) {
      records.push(await done(resultOf(database.transaction(store).objectStore(store).getAll())));
    }
    database.close();
  }
  const isBytes = (value) => ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
  return JSON.stringify(records, (_, it) => (isBytes(it) ? new TextDecoder().decode(it) : it));
}
