// The journal's database, through plain IndexedDB calls in a page.

/** Gives the schema and the records, or nothing if there is no database. */
export function dumpDatabase(page) {
  return page.evaluate(async () => {
    const resultOf = (request) =>
      new Promise((resolve, reject) => {
        request.onsuccess = () => resolve(request.result);
        request.onerror = () => reject(request.error);
      });
    if (!(await indexedDB.databases()).some(({ name }) => name === 'replykeep')) return undefined;
    const database = await resultOf(indexedDB.open('replykeep'));
    const stores = [...database.objectStoreNames].map(async (name) => {
      const store = database.transaction(name).objectStore(name);
      const indexes = [...store.indexNames].map((name) => {
        const { keyPath, unique, multiEntry } = store.index(name);
        return { name, keyPath, unique, multiEntry };
      });
      return { name, keyPath: store.keyPath, indexes, records: await resultOf(store.getAll()) };
    });
    database.close();
    return { name: database.name, version: database.version, stores: await Promise.all(stores) };
  });
}

export async function recordsOf(page) {
  return (await dumpDatabase(page))?.stores.flatMap(({ records }) => records) ?? [];
}

/** What `replykeep/rescue` gives. */
export function readUnsaved(page, options = { account: false }) {
  const read = async (options) =>
    (await import('/dist/tools/rescue/index.js')).readUnsaved(options);
  return page.evaluate(read, options);
}

/** Everything in the database, as one text to search. */
export const contentsOf = async (page) => JSON.stringify(await recordsOf(page));

/** Puts records in the database, making it from `stores` or raising its version as need be. */
export function plant(page, { version = 1, stores }) {
  return page.evaluate(
    async ([version, stores]) => {
      const request = indexedDB.open('replykeep', version);
      request.onupgradeneeded = () => {
        for (const { name, keyPath, indexes = [] } of stores) {
          if (request.result.objectStoreNames.contains(name)) continue;
          const store = request.result.createObjectStore(name, { keyPath });
          for (const { name, keyPath, ...options } of indexes) {
            store.createIndex(name, keyPath, options);
          }
        }
      };
      await new Promise((resolve, reject) => {
        request.onsuccess = resolve;
        request.onerror = () => reject(request.error);
      });
      for (const { name, records } of stores) {
        const transaction = request.result.transaction(name, 'readwrite');
        for (const record of records) transaction.objectStore(name).put(record);
        await new Promise((resolve, reject) => {
          transaction.oncomplete = resolve;
          transaction.onabort = () => reject(transaction.error);
        });
      }
      request.result.close();
    },
    [version, stores],
  );
}

export const putRecords = (page, ...records) =>
  plant(page, { stores: [{ name: 'records', records }] });

/** Keeps a write open, which makes every other use wait. Gives what ends it. */
export async function occupyDatabase(page) {
  await page.evaluate(async () => {
    const request = indexedDB.open('replykeep');
    await new Promise((resolve) => request.addEventListener('success', resolve));
    const store = request.result.transaction('records', 'readwrite').objectStore('records');
    window.isOccupying = true;
    await new Promise((resolve) => {
      const again = () => {
        if (window.isOccupying) store.get(0).onsuccess = again;
      };
      store.get(0).onsuccess = () => resolve(again());
    });
    request.result.close();
  });
  return () => page.evaluate(() => delete window.isOccupying);
}

/** Gives pages `closeConnections`, which does what iOS does to a page in the background. */
export function trackConnections(context) {
  return context.addInitScript(() => {
    const [open, openings] = [indexedDB.open.bind(indexedDB), []];
    indexedDB.open = (...args) => {
      openings.push(open(...args));
      return openings.at(-1);
    };
    window.closeConnections = () => {
      for (const opening of openings) if (opening.readyState === 'done') opening.result.close();
    };
  });
}
