import type { Message } from '../../../core/snapshot.js';
import { FIXES, keepsOldText, LOOKS_THE_SAME } from '../../testing/losses.js';
import { squeeze, textOf } from '../../testing/text.js';
import type { History } from '../history.js';
import {
  type Check,
  clientDeletes,
  failed,
  type Harm,
  type Learned,
  noRegenerations,
  notApplicable,
  passed,
  warning,
} from './check.js';

const MIXED: Harm = {
  risk: 'After a regeneration, the user sees the old reply and the new one run together.',
  fix: FIXES.regeneration,
};

const TWICE: Harm = {
  risk: 'On another device, and to the model, a regenerated turn is there twice.',
  fix: FIXES.regeneration,
};

/** Judges the regeneration that the check before it made. */
export const regenerateText: Check = {
  id: 'regenerate-text',
  title: 'The regenerated row has only the new text',
  obstacle: (context) =>
    noRegenerations(context) ??
    (context.learned.regenerated ? undefined : 'No regeneration was stored: see above.'),
  async run(context) {
    const { survey, learned } = context;
    const { thread, old, text } = learned.regenerated as NonNullable<Learned['regenerated']>;
    const isOld = (row: Message): boolean =>
      row.serverId === old.serverId && textOf(row) === textOf(old);
    const newIn = (history: History): Message | undefined => {
      const row = history.whole(text);
      return row && (!isOld(row) || history.size > survey.history.size) ? row : undefined;
    };
    const hasLeftover = ({ replies }: History): boolean =>
      replies.length > survey.history.replies.length && !clientDeletes(context);
    const { history } = await thread.readUntil(
      (read) => newIn(read) && !hasLeftover(read),
      survey.watchMs,
    );
    const row = newIn(history);
    if (!row) return notApplicable(LOOKS_THE_SAME);

    const stored = textOf(row);
    const lengths = `${stored.length} characters, where ${text.length} were streamed`;
    if (keepsOldText(stored, text, textOf(old))) {
      return failed(`The new reply's row has the old reply's text too: ${lengths}.`, MIXED);
    }
    // Some servers add to every reply, such as a notice at its end.
    const addsNothing = squeeze(textOf(survey.row ?? {})) === squeeze(survey.reply.text);
    if (addsNothing && squeeze(stored) !== squeeze(text)) {
      return failed(`The new reply's row has other text too: ${lengths}.`, MIXED);
    }
    if (history.prompts.length > 1) {
      return failed('The regeneration was stored as a second turn, with its prompt again.', TWICE);
    }
    if (hasLeftover(history)) {
      return warning(
        'The old row is still there beside the new one, and no client deletes it.',
        TWICE,
      );
    }
    return passed('The row has the new reply, and nothing of the old one.');
  },
};
