import { getCurrentInstance, onMounted, type ShallowRef, shallowRef } from 'vue';

/** False on a server, and while its HTML is hydrated. */
export function useIsLive(): ShallowRef<boolean> {
  const instance = getCurrentInstance();
  // Only a component that is being hydrated has an element before it is mounted.
  const isHydrating = Boolean(instance?.vnode.el && !instance.isMounted);
  const isLive = shallowRef(typeof document !== 'undefined' && !isHydrating);
  if (isHydrating) {
    onMounted(() => {
      isLive.value = true;
    });
  }
  return isLive;
}
