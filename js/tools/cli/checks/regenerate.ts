import { randomUuid } from '../../../core/prompt.js';
import type { Message } from '../../../core/snapshot.js';
import { textOf } from '../../testing/text.js';
import type { History } from '../history.js';
import { PATIENCE_MS } from '../survey.js';
import type { Thread, Turn } from '../thread.js';
import { attempt, seconds, Trouble } from '../trouble.js';
import {
  type Check,
  type Context,
  clientDeletes,
  failed,
  type Harm,
  noRegenerations,
  notApplicable,
  passed,
  TOO_SHORT,
  tooShort,
} from './check.js';

const DELETED_EARLY: Harm = {
  risk: 'If a regeneration fails or is stopped, the user has neither the old reply nor a new one.',
  fix: 'Delete nothing when a regeneration starts. Once it is complete, swap the rows in one transaction.',
};

const NEW_LOST: Harm = {
  risk: 'A user watches a new reply arrive, and finds the old one back after a reload.',
  fix: 'Once a regeneration is complete, swap the old row for the new one in one transaction.',
};

const REPLACED_BY_HALF: Harm = {
  risk: 'A user who stops a regeneration loses a whole reply, and gets half of one or none.',
  fix: 'Replace the old reply only with a complete one. Store nothing of a stopped regeneration.',
};

const UNSTOPPABLE: Harm = {
  risk: 'A regeneration that the user stopped goes on, and replaces the reply that they kept.',
  fix: 'Have the stop route end the turn, and answer 2xx.',
};

const NO_OLD_REPLY = 'The reply to regenerate was not stored.';

interface Answered {
  thread: Thread;
  old: Message;
  regeneration: Turn;
}

/** A new thread with one stored reply. */
async function answeredThread({ newThread, survey }: Context): Promise<Answered | undefined> {
  const thread = await newThread();
  const turn = thread.newTurn();
  const { text } = await (await thread.start(turn)).finished();
  const { prompt } = turn;
  const waitMs = survey.lagMs + PATIENCE_MS;
  const { history } = await thread.readUntil((read) => read.whole(text), waitMs);
  const old = history.whole(text);
  // A client goes by the store's id for the prompt, once it knows that.
  const stored = { ...prompt, id: history.prompts[0]?.serverId ?? prompt.id };
  const regeneration: Turn = {
    turnId: randomUuid(),
    trigger: 'regenerate-message',
    prompt: stored,
  };
  return old && { thread, old, regeneration };
}

export const regenerate: Check = {
  id: 'regenerate',
  title: 'The old reply stays in the store until its regeneration is complete',
  obstacle: noRegenerations,
  async run(context) {
    const answered = await answeredThread(context);
    if (!answered) return notApplicable(NO_OLD_REPLY);
    const { thread, old, regeneration } = answered;
    const hasOld = (history: History): unknown => history.whole(textOf(old));
    const deletedEarly = (seen: string) => {
      context.learned.deletesBeforeRegenerating = true;
      return failed(seen, DELETED_EARLY);
    };

    // Some servers delete only a reply that is named. The next check tries without the name.
    const reply = await attempt(thread.start({ ...regeneration, messageId: old.serverId }));
    if (reply instanceof Trouble) {
      if (reply.isUnanswered) throw reply;
      const refused = `The server refused to regenerate: ${reply.message}`;
      if (hasOld(await thread.read())) return notApplicable(refused);
      return deletedEarly(`${refused} The old reply was gone all the same.`);
    }
    const reads: History[] = [];
    let readsMidStream = 0;
    await thread.readUntil((history) => {
      reads.push(history);
      if (reply.isRunning) readsMidStream += 1;
      return !reply.isRunning;
    }, Infinity);
    const hasNew = (history: History): unknown => !reply.trouble && history.whole(reply.text);
    const waitMs = reply.trouble ? 0 : context.survey.lagMs + PATIENCE_MS;
    const last = await thread.readUntil(
      (history) => reads.push(history) && hasNew(history),
      waitMs,
    );
    if (hasNew(last.history)) context.learned.regenerated = { thread, old, text: reply.text };

    if (reads.some((history) => !hasOld(history) && !hasNew(history))) {
      return deletedEarly(
        'The old reply was gone from the store before the new one was whole there.',
      );
    }
    if (reply.trouble) throw reply.trouble;
    if (!hasNew(last.history)) {
      return failed(`${seconds(last.afterMs)} after done, the new reply was not stored.`, NEW_LOST);
    }
    if (readsMidStream === 0) return notApplicable(TOO_SHORT);
    const note =
      last.history.replies.length > 1 && clientDeletes(context)
        ? ' It is left for the client to delete.'
        : '';
    return passed(`The old reply was in every read while the new one streamed.${note}`);
  },
};

export const regenerateStop: Check = {
  id: 'regenerate-stop',
  title: 'The old reply stays in the store after a stopped regeneration',
  obstacle(context) {
    if (context.learned.deletesBeforeRegenerating) return 'It is gone before any stop: see above.';
    return noRegenerations(context) ?? tooShort(context);
  },
  async run(context) {
    const { survey } = context;
    const answered = await answeredThread(context);
    if (!answered) return notApplicable(NO_OLD_REPLY);
    const { thread, old, regeneration } = answered;
    const reply = await attempt(thread.start(regeneration));
    if (reply instanceof Trouble) {
      if (reply.isUnanswered) throw reply;
      return notApplicable(`The server refused to regenerate: ${reply.message}`);
    }
    if (!(await reply.isCaughtMidStream())) return notApplicable(TOO_SHORT);

    // As the runtime stops a turn. With no route for it, hanging up is all that the server hears.
    const stopping = attempt(thread.stop(regeneration));
    reply.disconnect();
    const stop = await stopping;
    if (stop instanceof Trouble && stop.kind !== 'absent') return failed(stop.message, UNSTOPPABLE);

    const hasOld = ({ replies }: History): boolean =>
      replies.some((row) => row.serverId === old.serverId && textOf(row) === textOf(old));
    const watchMs = survey.turnMs + survey.watchMs;
    const { history } = await thread.readUntil((read) => !hasOld(read), watchMs);
    const other = history.replies.findLast(
      (row) => row.serverId !== old.serverId || !hasOld(history),
    );
    if (other?.outcome === 'complete' && !survey.seemsCutOff(other, reply.text)) {
      const why =
        stop instanceof Trouble
          ? context.server.absenceOf('stopTurn')
          : 'The stop was acknowledged.';
      return notApplicable(`${why} The regeneration ran to its end, and was stored.`);
    }
    if (hasOld(history)) return passed(`It was still there ${seconds(watchMs)} after the stop.`);
    const rest = other ? `only ${textOf(other).length} characters of the new one` : 'no reply';
    return failed(
      `After the stop the old reply was gone, and the store had ${rest}.`,
      REPLACED_BY_HALF,
    );
  },
};
