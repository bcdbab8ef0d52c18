import { squeeze } from '../../testing/text.js';
import { LiveReply } from '../reply.js';
import type { Server } from '../server.js';
import { SHORTEST_STREAM_MS } from '../survey.js';
import { poll, type Thread } from '../thread.js';
import { attempt, seconds, type Trouble } from '../trouble.js';
import {
  type Check,
  type Finding,
  failed,
  type Harm,
  KEEP_GENERATING,
  noIds,
  noStoredReplies,
  notApplicable,
  passed,
  TOO_SHORT,
  tooShort,
} from './check.js';

/** A server may register a turn a little after its stream has begun. */
const REGISTRATION_MS = 1000;

const RISK = 'After a reload or a dropped connection, the reply stops where it was.';

const notReplayed = (server: Server): Harm => ({
  risk: RISK,
  fix: `Keep a running turn's events, and have ${server.nameOf('resumeTurn')} send them all, from the first.`,
});

const ABORTED: Harm = {
  risk: RISK,
  fix: KEEP_GENERATING,
};

export const resume: Check = {
  id: 'resume',
  title: 'A running turn can be resumed',
  obstacle(context) {
    const { server, survey } = context;
    const { settings } = server;
    if (server.facts && server.lacks('resumeTurn')) return server.absenceOf('resumeTurn');
    if (survey.reply.isPushed) return 'Its events are pushed, so a turn has no stream to resume.';
    const isInBackground = settings.format === 'openai-responses' && settings.body.background;
    if (isInBackground || server.facts) return tooShort(context);
    const shortness = tooShort(context);
    const isAbsent = shortness && server.lacks('resumeTurn');
    return noIds(settings) ?? (isAbsent ? server.absenceOf('resumeTurn') : shortness);
  },
  async run(context) {
    const harm = notReplayed(context.server);
    const thread = await context.newThread();
    const reply = await thread.start();
    if (!(await reply.isCaughtMidStream())) return notApplicable(TOO_SHORT);
    const resumed = await resumeBeside(thread, reply);
    // What a disconnect does to a turn is left to its own check, if that can see it in the store.
    const judge = noStoredReplies(context) ? judgeAlone : judgeBeside;
    const finding = resumed instanceof LiveReply ? await judge(resumed, reply, harm) : resumed;
    context.learned.resumesWrongly = finding.status === 'failed' && finding.fix === harm.fix;
    return finding;
  },
};

/** Opens a second connection to the turn. If there is none to be had, gives what that means. */
async function resumeBeside(thread: Thread, reply: LiveReply): Promise<LiveReply | Finding> {
  const harm = notReplayed(thread.server);
  let resumed = null as LiveReply | Trouble | null;
  let denial: { at: number; text: string } | undefined;
  await poll(REGISTRATION_MS, async () => {
    if (!reply.isRunning) return true;
    resumed = await attempt(thread.resume(reply));
    if (!resumed) denial ??= { at: performance.now(), text: reply.text };
    return resumed;
  });
  if (resumed instanceof LiveReply) return resumed;

  await reply.finished();
  if (resumed) {
    if (resumed.kind !== 'absent') return failed(resumed.message, harm);
    return notApplicable(
      resumed.isDeclined ? resumed.message : thread.server.absenceOf('resumeTurn'),
    );
  }
  const wentOnMs = denial && reply.text !== denial.text ? Number(reply.endedAt) - denial.at : 0;
  if (wentOnMs < SHORTEST_STREAM_MS) return notApplicable(TOO_SHORT);
  const seen = `The server said that no turn was running, yet streamed for ${seconds(wentOnMs)} more.`;
  return failed(seen, harm);
}

/** With the first connection open to the end, the two must get the same text. */
async function judgeBeside(resumed: LiveReply, first: LiveReply, harm: Harm): Promise<Finding> {
  const wasRunning = first.isRunning;
  await Promise.all([first.finished(), resumed.ended]);
  if (resumed.trouble) return failed(`On the resumed stream: ${resumed.trouble.message}`, harm);
  if (squeeze(resumed.text) !== squeeze(first.text)) return otherText(resumed, first, harm);
  if (!wasRunning) return notApplicable(TOO_SHORT);
  return passed('A second connection, opened mid-reply, got all of it from the start.');
}

/** Closes the first connection, as a reload does. The second must go on to the end. */
async function judgeAlone(resumed: LiveReply, first: LiveReply, harm: Harm): Promise<Finding> {
  await resumed.begun;
  if (!first.isRunning || resumed.trouble) return judgeBeside(resumed, first, harm);
  first.disconnect();
  await resumed.ended;
  const { trouble, text } = resumed as LiveReply;
  if (trouble) return failed(`Once the first connection was closed: ${trouble.message}`, ABORTED);
  if (!squeeze(text).startsWith(squeeze(first.text))) return otherText(resumed, first, harm);
  if (squeeze(text) === squeeze(first.text)) return notApplicable(TOO_SHORT);
  return passed('A second connection got the reply from its start, and outlived the first.');
}

function otherText(resumed: LiveReply, first: LiveReply, harm: Harm): Finding {
  const lengths = `${resumed.text.length} characters, where the turn had ${first.text.length}`;
  return failed(`The resumed stream had other text: ${lengths}.`, harm);
}
