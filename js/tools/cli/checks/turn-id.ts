import type { LiveReply } from '../reply.js';
import { PATIENCE_MS, SHORTEST_STREAM_MS, type Survey } from '../survey.js';
import type { Thread, Turn } from '../thread.js';
import { attempt, Trouble } from '../trouble.js';
import {
  type Check,
  type Finding,
  failed,
  type Harm,
  noIds,
  notApplicable,
  passed,
  warning,
} from './check.js';

const HARM: Harm = {
  risk: 'When the answer to a send is lost, it cannot safely be sent again, so the user must retry.',
  fix: "Remember each thread's turnIds, and answer a repeat with that turn's stream, from its start.",
};

const BROKEN_PROMISE: Harm = {
  risk: 'When the answer to a send is lost, it is sent again, and answered and paid for twice.',
  fix: `${HARM.fix} Until then, do not say idempotentTurns.`,
};

export const turnId: Check = {
  id: 'turn-id',
  title: 'A repeated turnId starts nothing',
  obstacle({ server: { facts, settings } }) {
    if (!facts) return noIds(settings);
    return facts.idempotentTurns ? undefined : 'The backend does not say idempotentTurns.';
  },
  async run({ server, survey, newThread, learned }) {
    const thread = await newThread();
    const turn = thread.newTurn();
    const first = await thread.start(turn);
    await first.begun;
    const repeats = [await repeat(thread, turn)];
    await first.ended;
    // If only the first turn broke off, the repeat may have taken its place.
    if (first.trouble && repeats.every(troubleOf)) throw first.trouble;
    if (!objectionTo(repeats, first)) repeats.push(await repeat(thread, turn));
    // Read in any case, since a late write would undo the clean-up.
    const rowProblem = survey.row && (await extraRows(thread, first, survey));

    const limit = repeats.map(troubleOf).find((trouble) => trouble?.isRateLimit);
    if (limit) return notApplicable(`The repeat met a rate limit: ${limit.message}`);
    const objection = objectionTo(repeats, first) ?? rowProblem;
    if (objection)
      return server.facts ? failed(objection, BROKEN_PROMISE) : warning(objection, HARM);
    const doubt = doubtAbout(repeats.at(-1) as LiveReply, first, survey);
    learned.replaysTurns = !doubt;
    return doubt ?? passed('The same request, sent twice more, got the same reply each time.');
  },
};

async function repeat(thread: Thread, turn: Turn): Promise<LiveReply | Trouble> {
  const reply = await attempt(thread.start(turn)).catch((error: unknown) => {
    // A server that allows one reply at a time says this on every run.
    if (error instanceof Trouble && error.isRateLimit) return error;
    throw error;
  });
  if (!(reply instanceof Trouble)) await reply.ended;
  return reply;
}

function troubleOf(reply: LiveReply | Trouble): Trouble | undefined {
  return reply instanceof Trouble ? reply : reply.trouble;
}

function objectionTo(repeats: (LiveReply | Trouble)[], first: LiveReply): string | undefined {
  for (const again of repeats) {
    const trouble = troubleOf(again);
    if (trouble) return `The repeat did not replay the turn: ${trouble.message}`;
    const { id, text } = again as LiveReply;
    if (id !== first.id || text !== first.text) return 'The repeat started a second reply.';
  }
  return undefined;
}

async function extraRows(
  thread: Thread,
  first: LiveReply,
  survey: Survey,
): Promise<string | undefined> {
  await thread.readUntil((read) => read.whole(first.text), survey.lagMs + PATIENCE_MS);
  const usual = survey.history.size;
  const { history } = await thread.readUntil((read) => read.size > usual, survey.watchMs);
  if (history.size <= usual) return undefined;
  return `The repeats left ${history.size} rows, where one turn leaves ${usual}.`;
}

/** The same reply proves a replay only if another turn, with the same prompt, got another. */
function doubtAbout(again: LiveReply, first: LiveReply, survey: Survey): Finding | undefined {
  if (first.id !== survey.reply.id || first.text !== survey.reply.text) return undefined;
  if (again.streamedMs > Math.max(SHORTEST_STREAM_MS, first.streamedMs / 2)) {
    return warning('The repeat of a finished turn streamed at the pace of a new reply.', HARM);
  }
  return notApplicable('Every turn got the same text and id, so a replay looks like a new reply.');
}
