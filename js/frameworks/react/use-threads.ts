import { useSyncExternalStore } from 'react';
import { type ClientOption, checkClient } from '../shared/options.js';
import { NO_THREADS, type ThreadsSnapshot } from '../shared/threads.js';
import { useWithClient } from './provider.js';

/** The threads on this device, most recently updated first. */
export function useThreads(given: ClientOption = {}): ThreadsSnapshot {
  const options = useWithClient(given);
  checkClient('useThreads', options);
  const { subscribe, getSnapshot } = options.client.threads;
  return useSyncExternalStore(subscribe, getSnapshot, () => NO_THREADS);
}
