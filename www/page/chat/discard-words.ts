import type { Message } from 'replykeep';
import { WORDS, type Words } from 'replykeep/notice';

/** An unsaved message may be in the store all the same: cut short, or not yet read back. */
const ERASES = 'It is erased from this device, and from the store if it is there.';

/** Adds to the notice's questions what else a discard takes, and what it leaves. */
export function discardWords({ version }: Message): Partial<Words> {
  const stays =
    version.count > 1
      ? 'The other versions stay, and so do later turns.'
      : 'The other messages stay.';
  return {
    confirmDiscard: `${WORDS.confirmDiscard} ${ERASES} ${stays}`,
    confirmDiscardEdit: `${WORDS.confirmDiscardEdit} ${ERASES} ${stays}`,
  };
}
