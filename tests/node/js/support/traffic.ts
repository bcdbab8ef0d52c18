// Counts the bytes that cross into and out of the WebAssembly, and into IndexedDB. Importing it
// wraps globals for the whole test file, since the module is only loaded once.

import 'fake-indexeddb/auto';

export const traffic = { in: 0, out: 0, journal: 0, commits: 0 };

let memory: WebAssembly.Memory;

const { instantiate } = WebAssembly;
WebAssembly.instantiate = async (bytes, imports) => {
  const { module, instance } = await instantiate(bytes, imports);
  const exports = {
    ...instance.exports,
    // The glue calls this for each string that it passes in.
    __wbindgen_malloc(size, alignment) {
      traffic.in += size;
      return instance.exports.__wbindgen_malloc(size, alignment);
    },
  };
  memory = exports.memory;
  return { module, instance: { exports } };
};

const { set } = Uint8Array.prototype;
Uint8Array.prototype.set = function (source, offset) {
  if (this.buffer === memory?.buffer) traffic.in += source.length;
  return set.call(this, source, offset);
};

const { decode } = TextDecoder.prototype;
TextDecoder.prototype.decode = function (bytes, options) {
  if (bytes && bytes.buffer === memory?.buffer) traffic.out += bytes.length;
  return decode.call(this, bytes, options);
};

const { put } = IDBObjectStore.prototype;
IDBObjectStore.prototype.put = function (record) {
  traffic.journal += JSON.stringify(record).length;
  if (record.kind === 'content') {
    this.transaction.addEventListener('complete', () => traffic.commits++);
  }
  return put.call(this, record);
};
