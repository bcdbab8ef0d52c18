// What the bindings use of each framework, so that building the package installs none of them.
// tests/types checks the same sources against the real ones, and this file is not shipped.

declare module 'react' {
  type Effect = (effect: () => unknown, dependencies?: unknown[]) => void;
  export const useEffect: Effect;
  export const useInsertionEffect: Effect;
  export function useMemo<T>(make: () => T, dependencies: unknown[]): T;
  export function useState<T>(initial: T | (() => T)): [T, (next: T | ((last: T) => T)) => void];
  export function useSyncExternalStore<T>(
    subscribe: (listener: () => void) => () => void,
    read: () => T,
    readOnServer: () => T,
  ): T;
}

declare module 'vue' {
  export type ShallowRef<T> = { value: T };
  export type ComputedRef<T> = { readonly value: T };
  export type MaybeRefOrGetter<T> = T | ShallowRef<T> | (() => T);
  export function shallowRef<T>(value: T): ShallowRef<T>;
  export function computed<T>(read: () => T): ComputedRef<T>;
  export function isRef(value: unknown): boolean;
  export function toValue<T>(source: MaybeRefOrGetter<T>): T;
  export function watch<T>(
    read: () => T,
    react: (value: T, last: unknown, onCleanup: (cleanup: () => void) => void) => void,
    options: { immediate: true },
  ): void;
  export function onMounted(hook: () => void): void;
  export function getCurrentInstance(): { isMounted: boolean; vnode: { el: unknown } } | null;
}

declare module 'svelte/reactivity' {
  export function createSubscriber(start: (update: () => void) => unknown): () => void;
}
