import type { Backend, SavedBy } from 'replykeep';
import type { SystemInfo } from '../../server/controls.ts';

export interface Fault<Name extends string = string> {
  name: Name;
  group: string;
  label: string;
  /** How often it strikes before it switches itself off. By default it stays on. */
  times?: number;
}

export interface Scenario<Name extends string = string> {
  title: string;
  summary: string;
  /** What to look for while it plays. */
  guide: string;
  prompt: string;
  faults: Partial<Record<Name, true | number>>;
  /** Holds in the scenario's thread alone. By default `'both'`. */
  savedBy?: SavedBy;
  /** Its faults go off when the user leaves its thread, as they would hide all others. */
  endsWithThread?: boolean;
  /** A reload comes mid-reply. A regeneration comes after a good reply, and gets the faults. */
  twist?: 'reload' | 'regenerate';
}

/** A feature that one click shows, in the thread that is on screen. */
export interface Suggestion {
  label: string;
  /** Sent at once, so that each after the first is queued. */
  prompts: { text: string; files?: File[] }[];
}

export interface Connection extends SystemInfo {
  savedBy: SavedBy;
  fetch: typeof fetch;
}

/** All that the page knows of a chat system. Its store is seen through `/demo/{id}`. */
export interface ChatSystem<FaultName extends string = string> {
  id: string;
  name: string;
  note: string;
  offersSavedBy?: boolean;
  takesFiles?: boolean;
  suggestions?: Suggestion[];
  faults: Fault<FaultName>[];
  scenarios: Scenario<FaultName>[];
  createBackend(connection: Connection): Promise<Backend>;
}
