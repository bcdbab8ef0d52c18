import { useSyncExternalStore } from 'react';
import { checkClient } from '../bindings/options.js';
import { NO_THREADS, type ThreadsSnapshot } from '../bindings/threads.js';
import type { ChatClient } from '../client-api.js';

/** The threads on this device, most recently updated first. */
export function useThreads(options: { client: ChatClient }): ThreadsSnapshot {
  checkClient('useThreads', options);
  const { subscribe, getSnapshot } = options.client.threads;
  return useSyncExternalStore(subscribe, getSnapshot, () => NO_THREADS);
}
