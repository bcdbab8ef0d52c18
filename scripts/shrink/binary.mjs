// As much of WebAssembly's binary format as the scripts beside this one need.

export const SECTION = { custom: 0, types: 1, imports: 2, functions: 3, exports: 7, code: 10 };
const PREAMBLE_BYTES = 8;

export class Reader {
  constructor(bytes) {
    this.rest = bytes;
  }

  take(length) {
    const taken = this.rest.subarray(0, length);
    this.rest = this.rest.subarray(length);
    return taken;
  }

  number() {
    const [byte] = this.take(1);
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  sized() {
    return this.take(this.number());
  }

  list(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }
}

export function number(value) {
  return Buffer.from(value < 128 ? [value] : [128 + (value % 128), ...number(value >> 7)]);
}

export function sized(content) {
  const bytes = Buffer.from(content);
  return Buffer.concat([number(bytes.length), bytes]);
}

export function list(items) {
  return Buffer.concat([number(items.length), ...items]);
}

export function section(id, ...contents) {
  return Buffer.concat([number(id), sized(Buffer.concat(contents))]);
}

/** A reader of the first section with this id, and the bytes on either side of that section. */
export function findSection(wasm, wanted) {
  const reader = new Reader(wasm.subarray(PREAMBLE_BYTES));
  while (reader.rest.length > 0) {
    const before = wasm.subarray(0, wasm.length - reader.rest.length);
    const [id, content] = [reader.number(), new Reader(reader.sized())];
    if (id === wanted) return { before, content, after: reader.rest };
  }
  throw new Error(`The module has no section ${wanted}.`);
}
