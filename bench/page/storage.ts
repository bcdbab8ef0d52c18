let last: Promise<unknown> | undefined;

const { transaction } = IDBDatabase.prototype;
IDBDatabase.prototype.transaction = function (...given) {
  const begun = transaction.apply(this, given);
  last = new Promise((resolve) => {
    for (const type of ['complete', 'abort']) begun.addEventListener(type, resolve);
  });
  return begun;
};

/** No client says when its queue of writes is empty, but each starts as the last one ends. */
export async function storageIdle(): Promise<void> {
  let awaited: typeof last;
  do {
    awaited = last;
    await awaited;
    await scheduler.postTask(() => {});
  } while (awaited !== last);
}
