import type { Publisher, Subscriber } from 'resumable-stream/generic';

/** As much of Redis as `resumable-stream` uses. */
export function memoryPubSub(): Publisher & Subscriber {
  const values = new Map<string, string>();
  const listeners = new Map<string, (message: string) => void>();
  return {
    connect: async () => {},
    subscribe: async (channel, listener) => void listeners.set(channel, listener),
    unsubscribe: async (channel) => listeners.delete(channel),
    publish: async (channel, message) => listeners.get(channel)?.(message),
    set: async (key, value) => values.set(key, value),
    get: async (key) => values.get(key) ?? null,
    incr: () => Promise.reject(new Error('Only `resumableStream` counts, and we do not call it.')),
  };
}
