import { ChatError } from '../../../core/errors.js';
import type { Message } from '../../../core/snapshot.js';
import { Device } from '../../testing/device.js';
import { FIXES } from '../../testing/losses.js';
import { TURNS_OF_A_LONG_THREAD } from '../../testing/samples.js';
import { textOf } from '../../testing/text.js';
import { holds } from '../history.js';
import { readerOf } from '../runtime.js';
import type { Thread } from '../thread.js';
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

/** The default of `pageSize`. */
const USUAL_PAGE = 100;

const HARM: Harm = {
  risk: 'On another device, a long thread has lost its beginning or its order.',
  fix: FIXES.paging,
};

interface LongThread {
  thread: Thread;
  /** Its last messages, oldest first. */
  written: Pick<Message, 'role' | 'parts'>[];
}

const canAppend = (context: Context): boolean =>
  !noAppends(context) && context.server.takesAppends('user');

export const paging: Check = {
  id: 'paging',
  title: 'A thread longer than a page can be read to its start',
  obstacle(context) {
    if (canAppend(context)) return undefined;
    const hasPrompts = context.survey.history.prompts.length > 0;
    return noStoredReplies(context) ?? (hasPrompts ? undefined : 'The server stores no prompts.');
  },
  async run(context) {
    const made = await (canAppend(context) ? byAppends(context) : byTurns(context));
    if ('status' in made) return made;
    const { thread, written } = made;
    const smallPage = Math.ceil(written.length / 3);
    // A store's own limit may lie between the two.
    for (const pageSize of [USUAL_PAGE, smallPage]) {
      const read = await attempt(readToStart(thread, pageSize));
      const how = `In pages of ${pageSize}`;
      if (read instanceof Trouble) return failed(`${how}, a read failed: ${read.message}`, HARM);
      const problem = problemOf(read, written);
      if (problem) return failed(`${how}, ${problem}.`, HARM);
    }
    const sizes = `in pages of ${USUAL_PAGE} and of ${smallPage}`;
    return passed(`All ${written.length} messages were reached, in order, ${sizes}.`);
  },
};

/** Appends cost nothing, so this makes a thread that is longer than the usual page. */
async function byAppends({ survey: { thread } }: Context): Promise<LongThread | Finding> {
  const rows = Array.from(
    { length: USUAL_PAGE + 1 },
    (_, index) => new MarkedRow(thread, index % 2 ? 'assistant' : 'user'),
  );
  for (const row of rows) {
    const answer = await attempt(row.save());
    if (answer instanceof Trouble) {
      return notApplicable(`A long thread could not be written: ${answer.message}`);
    }
  }
  await rows.at(-1)?.awaitStored();
  return { thread, written: rows };
}

async function byTurns({ conversation }: Context): Promise<LongThread | Finding> {
  const thread = await conversation.reach(TURNS_OF_A_LONG_THREAD);
  if (conversation.problem) return failed(conversation.problem, HARM);
  return { thread, written: [...conversation.messages] };
}

/** The runtime does the paging, since it gets by with less than the contract asks for. */
async function readToStart(thread: Thread, pageSize: number): Promise<readonly Message[]> {
  const { server, id: threadId } = thread;
  let trouble: unknown;
  const client = readerOf(
    {
      facts: { savedBy: 'server' },
      startTurn: () => ({}),
      loadMessages: ({ limit, before }) =>
        server.call('loadMessages', { threadId, limit, before }).catch((error: Trouble) => {
          trouble = error;
          throw new ChatError('permanent', error.message);
        }),
    },
    { pageSize },
  );
  try {
    const device = new Device(client, threadId, 2 * server.settings.timeoutMs);
    await device.until('the history to be read', ({ loading }) => !loading);
    // It throws if a page brings nothing new. What is missing then says more.
    await device.readAll().catch(() => {});
    if (trouble) throw trouble;
    return device.messages;
  } finally {
    client.dispose();
  }
}

function problemOf(read: readonly Message[], written: LongThread['written']): string | undefined {
  const isCopy = (row: Message | undefined, of: (typeof written)[number]): boolean =>
    row?.role === of.role && holds(row, textOf(of));
  let reached = 0;
  for (const row of read.toReversed()) {
    const next = written.at(-1 - reached);
    if (next && isCopy(row, next)) reached += 1;
  }
  if (reached < written.length) {
    const hasAll =
      read.length >= written.length && written.every((it) => read.some((row) => isCopy(row, it)));
    if (hasAll) return 'the messages came back in another order';
    return `only the newest ${reached} of ${written.length} messages were reached`;
  }
  // Replies may well say the same, but no two of these prompts do.
  const isDoubled = written.some(
    (it) => it.role === 'user' && read.filter((row) => isCopy(row, it)).length > 1,
  );
  return isDoubled ? 'a message came back twice' : undefined;
}
