import { FIXES, lossOfText } from '../../testing/losses.js';
import { LONG_PROMPT, longText } from '../../testing/samples.js';
import { textOf } from '../../testing/text.js';
import type { History } from '../history.js';
import { PATIENCE_MS } from '../survey.js';
import { attempt, Trouble } from '../trouble.js';
import {
  type Check,
  type Context,
  type Finding,
  failed,
  type Harm,
  noAppends,
  noStoredReplies,
  notApplicable,
  passed,
} from './check.js';
import { MarkedRow } from './marked-row.js';

/** In bytes, more than MySQL's TEXT or one chunk of a request holds. No model has to read it. */
const LONG_REPLY = longText(66_000);

const HARM: Harm = {
  risk: 'A long message, or one with accents, emoji or another script, is cut or garbled in the store.',
  fix: FIXES.text,
};

export const text: Check = {
  id: 'text',
  title: 'Long and non-ASCII text is stored whole',
  obstacle: (context) => noAppends(context) && noStoredReplies(context),
  async run(context) {
    const findings: Finding[] = [];
    if (!noStoredReplies(context)) findings.push(await inTurn(context));
    if (!noAppends(context)) findings.push(await inAppend(context));
    const failure = findings.find(({ status }) => status === 'failed');
    const seen = findings.map((finding) => finding.seen).join(' ');
    const isTried = findings.some(({ status }) => status === 'passed');
    return failure ?? (isTried ? passed(seen) : notApplicable(seen));
  },
};

async function inTurn({ survey, newThread }: Context): Promise<Finding> {
  const thread = await newThread();
  const what = `prompt of ${LONG_PROMPT.length} characters`;
  const reply = await attempt(thread.start(thread.newTurn(LONG_PROMPT)));
  if (reply instanceof Trouble) return refusalOf(what, reply);
  await reply.ended;
  if (reply.trouble?.isUnanswered) throw reply.trouble;
  if (reply.trouble) return notApplicable(`A ${what} got no whole reply: ${reply.trouble.message}`);
  if (reply.text.includes('\uFFFD')) {
    return failed('The streamed reply has U+FFFD, the mark of a broken character.', HARM);
  }

  const storesPrompts = survey.history.prompts.length > 0;
  const lossIn = ({ prompts, replies }: History): string | undefined => {
    const ofPrompt = storesPrompts && lossOfText(LONG_PROMPT, prompts.map(textOf).join(''));
    if (ofPrompt) return `The stored prompt ${ofPrompt}.`;
    const ofReply = lossOfText(reply.text, replies.map(textOf).join(''));
    return ofReply && `The stored reply ${ofReply}.`;
  };
  const { history } = await thread.readUntil((read) => !lossIn(read), survey.lagMs + PATIENCE_MS);
  const loss = lossIn(history);
  if (loss) return failed(loss, HARM);
  const isAscii = !/\P{ASCII}/u.test(reply.text);
  if (storesPrompts) {
    return passed(
      `A ${what} came back whole, and so did its reply${isAscii ? ', which was ASCII' : ''}.`,
    );
  }
  if (isAscii) return notApplicable('The server stores no prompts, and the reply was ASCII.');
  return passed('A non-ASCII reply came back whole. The server stores no prompts.');
}

async function inAppend({ survey: { thread } }: Context): Promise<Finding> {
  const what = `reply of ${LONG_REPLY.length} characters`;
  const row = new MarkedRow(thread, 'assistant', ({ text }) => [
    { type: 'text', text: `${text}\n${LONG_REPLY}` },
  ]);
  const answer = await attempt(row.save(await thread.read()));
  if (answer instanceof Trouble) return refusalOf(what, answer);
  const stored = row.findIn((await row.awaitStored()).history);
  if (!stored) return failed(`An appended ${what} was acknowledged, and not stored.`, HARM);
  const loss = lossOfText(textOf(row), textOf(stored));
  if (loss) return failed(`An appended reply ${loss}.`, HARM);
  return passed(`An appended ${what} came back whole.`);
}

/** A server may set a limit, and loses nothing if it says so. A 5xx is a store that broke. */
function refusalOf(what: string, trouble: Trouble): Finding {
  if (trouble.isUnanswered) throw trouble;
  const seen = `A ${what} was refused: ${trouble.message}`;
  const isLimit = trouble.isDeclined || (trouble.status ?? 500) < 500;
  return isLimit ? notApplicable(seen) : failed(seen, HARM);
}
