import { type ComputedRef, computed, type MaybeRefOrGetter, shallowRef, toValue, watch } from 'vue';
import { type ClientOption, checkClient, withClient } from '../shared/options.js';
import { NO_THREADS, type ThreadsSnapshot } from '../shared/threads.js';
import { useIsLive } from './live.js';
import { injectClient } from './provider.js';

/** The threads on this device, most recently updated first. */
export function useThreads(options: MaybeRefOrGetter<ClientOption> = {}): {
  [Name in keyof ThreadsSnapshot]: ComputedRef<ThreadsSnapshot[Name]>;
} {
  const provided = injectClient();
  const readOptions = () => withClient(toValue(options), provided);
  checkClient('useThreads', readOptions());
  const isLive = useIsLive();
  const snapshot = shallowRef(NO_THREADS);
  watch(
    () => isLive.value && readOptions().client.threads,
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
