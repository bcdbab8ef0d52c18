import type { UIMessageChunk } from 'ai';
import { pause } from './pause.ts';

/** Carries news between instances sooner than the database does. It may lose any of it. */
export interface Relay {
  publish(key: string, index: number, chunk: UIMessageChunk): void;
  /** Listens to a turn until the signal aborts. */
  tail(key: string, signal: AbortSignal): Tail;
  requestStop(key: string): void;
  onStopRequest(listener: (key: string) => void): void;
  close(): void;
}

/** Gives a turn's chunks from exactly this index on, or none once `waitMs` has passed. */
export type Tail = (from: number, waitMs: number) => Promise<UIMessageChunk[]>;

/** For an instance that is alone. */
export const NO_RELAY: Relay = {
  publish() {},
  tail: (_key, signal) => (_from, waitMs) => pause(waitMs, signal).then(() => []),
  requestStop() {},
  onStopRequest() {},
  close() {},
};
