/** A record as `docs/journal.md` describes it. Only its key can be trusted. */
export interface StoredRecord {
  thread: string;
  kind: string;
  id: string;
  sequence: number;
  version: unknown;
  json: string;
  position?: unknown;
}

const DATABASE = 'replykeep';
const STORE = 'records';

/** Gives an account's records in key order. */
export async function readRecords(account: string): Promise<StoredRecord[]> {
  const database = await openIfPresent();
  if (!database) return [];
  try {
    // In IndexedDB an array sorts after any string.
    const keys = IDBKeyRange.bound([account], [account, []]);
    return resultOf(database.transaction(STORE).objectStore(STORE).getAll(keys));
  } finally {
    // The read still finishes, and nothing stays open to block another tab's upgrade.
    database.close();
  }
}

/** Without a version, opening never upgrades. It would create, unless that is aborted. */
async function openIfPresent(): Promise<IDBDatabase | undefined> {
  if (!globalThis.indexedDB) return undefined;
  const request = indexedDB.open(DATABASE);
  let isAbsent = false;
  request.onupgradeneeded = () => {
    isAbsent = true;
    request.transaction?.abort();
  };
  return resultOf(request).catch((error) => (isAbsent ? undefined : Promise.reject(error)));
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = (event) => {
      // Firefox would also report it as uncaught.
      event.preventDefault();
      reject(request.error);
    };
  });
}
