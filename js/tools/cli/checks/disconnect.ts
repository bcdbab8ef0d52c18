import type { Message } from '../../../core/snapshot.js';
import { textOf } from '../../testing/text.js';
import { type History, holds } from '../history.js';
import { PATIENCE_MS } from '../survey.js';
import { seconds } from '../trouble.js';
import {
  type Check,
  failed,
  type Harm,
  KEEP_GENERATING,
  noStoredReplies,
  notApplicable,
  passed,
  TOO_SHORT,
  tooShort,
  warning,
} from './check.js';

/** How many times as long as the first turn this one may take. */
const SLOWEST = 3;

const LOST: Harm = {
  risk: 'A user who closes the tab, reloads or loses the network mid-reply loses the reply.',
  fix: KEEP_GENERATING,
};

const CUT: Harm = {
  risk: 'A user who closes the tab, reloads or loses the network mid-reply gets half an answer.',
  fix: KEEP_GENERATING,
};

export const disconnect: Check = {
  id: 'disconnect',
  title: 'A reply is stored even when the client disconnects mid-stream',
  obstacle: (context) => noStoredReplies(context) ?? tooShort(context),
  async run({ server, survey, newThread }) {
    const thread = await newThread();
    const reply = await thread.start();
    if (!(await reply.isCaughtMidStream())) return notApplicable(TOO_SHORT);
    reply.disconnect();
    server.channel?.close();

    const { text } = reply;
    const wholeIn = (history: History): Message | undefined => {
      const row = history.whole(text);
      return row && !survey.seemsCutOff(row, text) ? row : undefined;
    };
    const waitMs = SLOWEST * survey.turnMs + PATIENCE_MS;
    const { history, afterMs } = await thread.readUntil(wholeIn, waitMs);
    const row = wholeIn(history) ?? history.replies.at(-1);
    const left = `The checker left after ${text.length} characters`;
    if (!row) return failed(`${left}. ${seconds(afterMs)} later the store had no reply.`, LOST);

    const { length } = textOf(row);
    if (wholeIn(history)) {
      // The server may have finished before it noticed.
      if (afterMs === 0 || length <= text.length) return notApplicable(TOO_SHORT);
      return passed(`${left}, and the server went on to store ${length}.`);
    }
    const seen = `${left}. ${seconds(afterMs)} later the store had ${length}`;
    if (!holds(row, text)) return failed(`${seen}, without all that had been streamed.`, LOST);
    if (row.outcome !== 'complete') return warning(`${seen}, marked as unfinished.`, CUT);
    const usual = `The same prompt had got ${survey.reply.text.length}.`;
    return failed(`${seen}, as if that were the whole reply. ${usual}`, CUT);
  },
};
