import type { Message } from 'replykeep';
import { WORDS, type Words } from 'replykeep/notice';

/** Adds to the notice's questions what a discard leaves. */
export function discardWords({ version }: Message): Partial<Words> {
  const stays =
    version.count > 1
      ? 'The other versions stay, and so do later turns.'
      : 'The other messages stay.';
  return {
    confirmDiscard: `${WORDS.confirmDiscard} ${stays}`,
    confirmDiscardEdit: `${WORDS.confirmDiscardEdit} ${stays}`,
  };
}
