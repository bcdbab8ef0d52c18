import { randomUuid } from './prompt.js';

/**
 * The machine gets the start of the data, by which it can tell a file that a store has cut. A rest
 * that is no longer than a stub stays too.
 */
const DATA = /("url":"data:[^"\\,]*,[\w+/=]{1024})([\w+/=]{64}[\w+/=]*)/g;

/** `src/content/json/stub.rs` reads its mark and the length. JSON escapes none of it. */
const MARK = '\x7f';
const STUB = new RegExp(`${MARK}\\d{9}:[\\w-]{36}`, 'g');

/** Another tab's message names its thread before anything else. */
const THREAD = /"thread":("(\\.|[^"])*")/;

/**
 * Keeps files out of the WebAssembly, which would copy them often and never give the memory back.
 *
 * JSON on its way in has the data of each data URL replaced by a stub, and JSON on its way out
 * has it put back. So no stub is ever shown, sent or stored.
 */
export class FileData {
  /** By thread, and then by data, so that the machine can tell whether two files are the same. */
  readonly #stubs = new Map<string, Map<string, string>>();
  readonly #data = new Map<string, string>();

  detach(json: string, threadId?: string): string {
    // The mark can only be in a string, where its escape means the same and passes for no stub.
    return json.replaceAll(MARK, '\\u007f').replace(DATA, (_, start: string, data: string) => {
      const id: string = threadId ?? JSON.parse(THREAD.exec(json)?.[1] ?? '""');
      const stubs = this.#stubs.get(id) ?? new Map<string, string>();
      const length = String(data.length).padStart(9, '0');
      const stub = stubs.get(data) ?? `${MARK}${length}:${randomUuid()}`;
      if (!stubs.has(data)) this.#data.set(stub, data);
      this.#stubs.set(id, stubs.set(data, stub));
      return start + stub;
    });
  }

  attach(text: string): string {
    return text.replace(STUB, (stub) => this.#data.get(stub) ?? stub);
  }

  /** Parsing comes first, so that the files are not copied. */
  parse<T>(json: string): T {
    const attach = (_: string, value: unknown): unknown =>
      typeof value === 'string' ? this.attach(value) : value;
    return JSON.parse(json, json.includes(MARK) ? attach : undefined);
  }

  /** Forgets the files of all threads but those whose ids are in this JSON array. */
  sweep(held: string): void {
    for (const [threadId, stubs] of this.#stubs) {
      if (JSON.parse(held).includes(threadId)) continue;
      for (const stub of stubs.values()) this.#data.delete(stub);
      this.#stubs.delete(threadId);
    }
  }
}
