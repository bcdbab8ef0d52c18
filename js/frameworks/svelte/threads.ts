import { createSubscriber } from 'svelte/reactivity';
import type { ThreadList } from '../../core/thread-list.js';
import { type AnyClient, type ClientOption, checkClient, withClient } from '../shared/options.js';
import { NO_THREADS, type ThreadsSnapshot } from '../shared/threads.js';
import { createIsLive } from './live.js';
import { findProvider } from './provider.js';

/** The threads on this device, most recently updated first. Its fields are reactive. */
export class Threads {
  readonly #readInit: () => { client: AnyClient };
  readonly #isLive = createIsLive();
  #watched: { list: ThreadList; track(): void } | undefined;

  constructor(init: ClientOption | (() => ClientOption) = {}) {
    const provider = findProvider();
    this.#readInit = () => withClient(typeof init === 'function' ? init() : init, provider?.client);
    checkClient('Threads', this.#readInit());
  }

  get threads(): ThreadsSnapshot['threads'] {
    return this.#read().threads;
  }

  get loading(): boolean {
    return this.#read().loading;
  }

  #read(): ThreadsSnapshot {
    if (!this.#isLive()) return NO_THREADS;
    const list = this.#readInit().client.threads;
    if (this.#watched?.list !== list)
      this.#watched = { list, track: createSubscriber(list.subscribe) };
    this.#watched.track();
    return list.getSnapshot();
  }
}
