import type { ThreadList } from '../../core/thread-list.js';

export type ThreadsSnapshot = ReturnType<ThreadList['getSnapshot']>;

/** What a server renders: the list is on the device. */
export const NO_THREADS: ThreadsSnapshot = { threads: [], loading: true };
