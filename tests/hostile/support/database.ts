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
export function readUnsaved(page, options?) {
  const read = async (options) => (await import('/dist/rescue/index.js')).readUnsaved(options);
  return page.evaluate(read, options);
}
