import { useSyncExternalStore } from 'react';
import { type AnyClient, checkClient } from '../shared/options.js';
import { NO_THREADS, type ThreadsSnapshot } from '../shared/threads.js';

/** The threads on this device, most recently updated first. */
export function useThreads(options: { client: AnyClient }): ThreadsSnapshot {
  checkClient('useThreads', options);
  const { subscribe, getSnapshot } = options.client.threads;
  return useSyncExternalStore(subscribe, getSnapshot, () => NO_THREADS);
}
