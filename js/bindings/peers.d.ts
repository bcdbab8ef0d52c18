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
