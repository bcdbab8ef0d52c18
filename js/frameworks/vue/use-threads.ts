import { type ComputedRef, computed, type MaybeRefOrGetter, shallowRef, toValue, watch } from 'vue';
import { type AnyClient, checkClient } from '../shared/options.js';
import { NO_THREADS, type ThreadsSnapshot } from '../shared/threads.js';
import { useIsLive } from './live.js';

/** The threads on this device, most recently updated first. */
export function useThreads(options: MaybeRefOrGetter<{ client: AnyClient }>): {
  [Name in keyof ThreadsSnapshot]: ComputedRef<ThreadsSnapshot[Name]>;
} {
  checkClient('useThreads', toValue(options));
  const isLive = useIsLive();
  const snapshot = shallowRef(NO_THREADS);
  watch(
    () => isLive.value && toValue(options).client.threads,
    (list, _, onCleanup) => {
      if (!list) return;
      const show = (): void => {
        snapshot.value = list.getSnapshot();
      };
      onCleanup(list.subscribe(show));
      show();
    },
    { immediate: true },
  );
  return {
    threads: computed(() => snapshot.value.threads),
    loading: computed(() => snapshot.value.loading),
  };
}
