interface Meters {
  /** Of every value given to IndexedDB, as JSON, with its key. */
  storedBytes: number;
  /** Called once, when the next transaction that stores a value has committed. */
  afterWrite?: () => void;
  /** How many of those have committed. */
  writes: number;
  /** Given each value that is read from IndexedDB, as JSON. */
  onRead?: (json: string) => void;
  timersSet: number;
  pendingTimers: Set<unknown>;
  memories: WebAssembly.Memory[];
}

declare global {
  var meters: Meters;
}

/** Wraps what a client can use of the browser. It is sent to the page as text, so it stands alone. */
export function installMeters(): void {
  globalThis.meters = {
    storedBytes: 0,
    writes: 0,
    timersSet: 0,
    pendingTimers: new Set(),
    memories: [],
  };

  // One function, so that a transaction with several values calls it once.
  const onCommitted = (): void => {
    meters.writes += 1;
    const { afterWrite } = meters;
    meters.afterWrite = undefined;
    afterWrite?.();
  };
  for (const method of ['put', 'add'] as const) {
    const write = IDBObjectStore.prototype[method];
    IDBObjectStore.prototype[method] = function (...given) {
      meters.storedBytes += new TextEncoder().encode(JSON.stringify(given)).length;
      this.transaction.addEventListener('complete', onCommitted);
      return write.apply(this, given);
    };
  }

  function onSuccess(this: IDBRequest): void {
    const { result } = this;
    meters.onRead?.(
      JSON.stringify(result instanceof IDBCursorWithValue ? result.value : result) ?? '',
    );
  }
  for (const { prototype } of [IDBObjectStore, IDBIndex]) {
    for (const method of ['get', 'getAll', 'openCursor'] as const) {
      const read = prototype[method];
      prototype[method] = function (this: unknown, ...given: unknown[]) {
        const request = Reflect.apply(read, this, given);
        request.addEventListener('success', onSuccess);
        return request;
      };
    }
  }

  const { setTimeout, setInterval, clearTimeout } = window;
  const counted =
    (set: Window['setTimeout'], repeats: boolean) => (act: () => void, ms: number) => {
      const id = set(() => {
        if (!repeats) meters.pendingTimers.delete(id);
        act();
      }, ms);
      meters.timersSet += 1;
      meters.pendingTimers.add(id);
      return id;
    };
  const clear = (id: number): void => {
    meters.pendingTimers.delete(id);
    clearTimeout(id);
  };
  Object.assign(window, {
    setTimeout: counted(setTimeout, false),
    setInterval: counted(setInterval, true),
    clearTimeout: clear,
    clearInterval: clear,
  });

  const { instantiate } = WebAssembly;
  Object.assign(WebAssembly, {
    async instantiate(bytes: BufferSource, imports: WebAssembly.Imports) {
      const made = await instantiate(bytes, imports);
      const exported = Object.values(made.instance.exports);
      meters.memories.push(...exported.filter((it) => it instanceof WebAssembly.Memory));
      return made;
    },
  });
}
