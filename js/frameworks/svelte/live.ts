import { createSubscriber } from 'svelte/reactivity';

/**
 * Gives a reactive test that is false on a server, and during a component's first render: Svelte
 * does not say whether that is a hydration. It turns true before the browser paints.
 */
export function createIsLive(): () => boolean {
  let isLive = false;
  let wake: (() => void) | undefined;
  const track = createSubscriber((update) => {
    wake = update;
  });
  if (typeof document !== 'undefined') {
    queueMicrotask(() => {
      isLive = true;
      wake?.();
    });
  }
  return () => {
    if (!isLive) track();
    return isLive;
  };
}
