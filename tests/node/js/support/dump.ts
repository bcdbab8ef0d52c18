import { readFileSync } from 'node:fs';

const DAY_MS = 86_400_000;

/** Reads the dump of a database, which also has the rows that its server held at the time. */
export function readDump(file) {
  const text = readFileSync(file, 'utf8');
  const { madeAt, rows } = JSON.parse(text);

  /** Makes the database, as if it had been written so many days ago. */
  function plant(days = 0) {
    const shift = Date.now() - madeAt - days * DAY_MS;
    const shifted = text.replace(/(?<=\\":)\d{13}\b/g, (time) => String(Number(time) + shift));
    const { version, keyPath, indexes, records } = JSON.parse(shifted);
    const request = indexedDB.open('replykeep', version);
    request.onupgradeneeded = () => {
      const store = request.result.createObjectStore('records', { keyPath });
      for (const index of indexes) store.createIndex(index.name, index.keyPath);
      for (const record of records) store.put(record);
    };
    return new Promise((resolve) => {
      request.onsuccess = () => resolve(request.result.close());
    });
  }

  return { plant, rows };
}
