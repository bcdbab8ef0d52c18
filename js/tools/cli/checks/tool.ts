import type { Message } from '../../../core/snapshot.js';
import { callsIn, FIXES, lossOfToolTurn } from '../../testing/losses.js';
import type { History } from '../history.js';
import type { LiveReply } from '../reply.js';
import { PATIENCE_MS } from '../survey.js';
import type { Thread } from '../thread.js';
import {
  type Check,
  type Context,
  failed,
  type Harm,
  noStoredReplies,
  notApplicable,
  passed,
  warning,
} from './check.js';

const LOST: Harm = {
  risk: 'On another device a reply has lost what its tools did, and the model may call them again.',
  fix: FIXES.toolTurn,
};

const SPLIT: Harm = {
  risk: 'On another device, one reply shows as several.',
  fix: "Store a turn as one row, or end each step's row with its calls and their results.",
};

const callsOf = ({ message }: LiveReply): Message['parts'] => callsIn(message?.parts ?? []);

export const tool: Check = {
  id: 'tool',
  title: 'A tool turn is stored with its calls and their results',
  obstacle(context) {
    const hasTurn = context.server.settings.toolPrompt || callsOf(context.survey.reply).length > 0;
    const advice = 'The model called no tool. Give a prompt that makes it, with --tool-prompt.';
    return noStoredReplies(context) ?? (hasTurn ? undefined : advice);
  },
  async run(context) {
    const { survey } = context;
    const { thread, reply } = await toolTurn(context);
    const calls = callsOf(reply);
    if (calls.length === 0) return notApplicable('The model called no tool for --tool-prompt.');

    const lossIn = ({ replies }: History): string | undefined =>
      lossOfToolTurn(
        reply.message?.parts ?? [],
        replies.flatMap(({ parts }) => parts),
      );
    // Other checks have added rows to the first thread since.
    const { history } =
      thread === survey.thread
        ? survey
        : await thread.readUntil((read) => !lossIn(read), survey.lagMs + PATIENCE_MS);
    const loss = lossIn(history);
    if (loss) return failed(loss, LOST);
    const { length } = history.replies;
    if (length > 1) return warning(`All of it was stored, but reads as ${length} replies.`, SPLIT);
    const hasResult = calls.some(({ state }) => String(state).startsWith('output-'));
    const caveat = hasResult ? '' : ' The turn ended before any result, so none was tried.';
    return passed(`The reply came back as one message, with its ${calls.length} call(s).${caveat}`);
  },
};

async function toolTurn(context: Context): Promise<{ thread: Thread; reply: LiveReply }> {
  const { toolPrompt } = context.server.settings;
  if (!toolPrompt) return context.survey;
  const thread = await context.newThread();
  const reply = await thread.start(thread.newTurn(toolPrompt));
  await reply.ended;
  // This reply need not have text.
  if (reply.trouble && reply.message?.outcome !== 'complete') throw reply.trouble;
  return { thread, reply };
}
