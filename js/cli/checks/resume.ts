import { squeeze } from '../../testing/text.js';
import type { LiveReply } from '../reply.js';
import { ROUTES } from '../server.js';
import { SHORTEST_STREAM_MS } from '../survey.js';
import { poll, type Thread } from '../thread.js';
import { attempt, seconds, Trouble } from '../trouble.js';
import {
  type Check,
  type Finding,
  failed,
  type Harm,
  noIds,
  noRoute,
  notApplicable,
  passed,
  TOO_SHORT,
  tooShort,
} from './check.js';

/** A server may register a turn a little after its stream has begun. */
const REGISTRATION_MS = 1000;

const HARM: Harm = {
  risk: 'After a reload or a dropped connection, the reply stops where it was.',
  fix: `Keep a running turn's events, and have ${ROUTES.resumeTurn} send them all, from the first.`,
};

export const resume: Check = {
  id: 'resume',
  title: 'A running turn can be resumed',
  obstacle(context) {
    const { settings } = context.server;
    const isInBackground = settings.format === 'openai-responses' && settings.body.background;
    if (isInBackground) return tooShort(context);
    const isAbsent = context.server.lacks('resumeTurn');
    return noIds(settings) ?? (tooShort(context) && (isAbsent ? noRoute('resumeTurn') : TOO_SHORT));
  },
  async run({ newThread, learned }) {
    const thread = newThread();
    // This connection stays open, so that what a disconnect does is left to its own check.
    const reply = await thread.start();
    const isRunning = await reply.isCaughtMidStream();
    const finding = isRunning ? await resumeBeside(thread, reply) : notApplicable(TOO_SHORT);
    learned.resumesWrongly = finding.status === 'failed';
    return finding;
  },
};

async function resumeBeside(thread: Thread, reply: LiveReply): Promise<Finding> {
  let resumed = null as LiveReply | Trouble | null;
  let denial: { at: number; text: string } | undefined;
  let wasRunning = true;
  await poll(REGISTRATION_MS, async () => {
    if (!reply.isRunning) return true;
    resumed = await attempt(thread.resume(reply));
    wasRunning = reply.isRunning;
    if (!resumed) denial ??= { at: performance.now(), text: reply.text };
    return resumed;
  });
  await reply.finished();

  if (resumed instanceof Trouble) {
    const isAbsent = resumed.kind === 'absent';
    return isAbsent ? notApplicable(noRoute('resumeTurn')) : failed(resumed.message, HARM);
  }
  if (!resumed) {
    const wentOnMs = denial && reply.text !== denial.text ? Number(reply.endedAt) - denial.at : 0;
    if (wentOnMs < SHORTEST_STREAM_MS) return notApplicable(TOO_SHORT);
    const seen = `The server said that no turn was running, yet streamed for ${seconds(wentOnMs)} more.`;
    return failed(seen, HARM);
  }
  await resumed.ended;
  if (resumed.trouble) return failed(`On the resumed stream: ${resumed.trouble.message}`, HARM);
  if (squeeze(resumed.text) !== squeeze(reply.text)) {
    const lengths = `${resumed.text.length} characters, where the turn had ${reply.text.length}`;
    return failed(`The resumed stream had other text: ${lengths}.`, HARM);
  }
  if (!wasRunning) return notApplicable(TOO_SHORT);
  return passed('A second connection, opened mid-reply, got all of it from the start.');
}
