// The doubles hold their threads in memory. A file takes them through a restart of the demo.

import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const WRITE_EVERY_MS = 250;

/** Each double's rows by thread, in a form that JSON can hold. */
type Stores = Record<string, Map<unknown, unknown>>;

/** Fills the stores from the file, and keeps it up to date. Returns what ends that. */
export function keepInFile(file: string, stores: Stores): () => void {
  const serialise = (): string =>
    JSON.stringify(stores, (_, value) => (value instanceof Map ? [...value] : value));
  fill(file, stores);
  let written = serialise();

  function write(): void {
    const text = serialise();
    if (text === written) return;
    written = text;
    try {
      mkdirSync(dirname(file), { recursive: true });
      // Ctrl-C must not leave half a file.
      writeFileSync(`${file}.new`, text);
      renameSync(`${file}.new`, file);
    } catch (error) {
      console.error(`The doubles' chats could not be kept: ${(error as Error).message}`);
    }
  }

  const timer = setInterval(write, WRITE_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    write();
  };
}

function fill(file: string, stores: Stores): void {
  try {
    const kept = JSON.parse(readFileSync(file, 'utf8'));
    for (const [name, store] of Object.entries(stores)) {
      for (const [thread, rows] of kept[name] ?? []) store.set(thread, rows);
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== 'ENOENT') console.error(`The doubles' chats could not be read: ${message}`);
  }
}
