// Who saves is the user's choice, except in a thread that a scenario has set up.

import type { SavedBy } from 'replykeep';
import { recall, remember } from './memory.ts';

export function savedByIn(systemId: string, threadId: string): SavedBy {
  const chosen = recall<SavedBy>(`savedBy ${systemId}`, 'both');
  return recall(`savedBy ${systemId} ${threadId}`, chosen);
}

/** For one thread alone. */
export function pinSavedBy(systemId: string, threadId: string, savedBy: SavedBy | undefined): void {
  remember(`savedBy ${systemId} ${threadId}`, savedBy);
}

/** For the thread on screen, and for all that are not pinned. */
export function chooseSavedBy(systemId: string, threadId: string, savedBy: SavedBy): void {
  pinSavedBy(systemId, threadId, undefined);
  remember(`savedBy ${systemId}`, savedBy);
}
