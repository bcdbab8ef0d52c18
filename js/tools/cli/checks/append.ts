import type { History } from '../history.js';
import type { Server } from '../server.js';
import { attempt, declined, seconds, Trouble } from '../trouble.js';
import {
  type Check,
  type Context,
  type Finding,
  failed,
  type Harm,
  noStore,
  notApplicable,
  passed,
  warning,
} from './check.js';
import { MarkedRow } from './marked-row.js';

const WATCH_MS = 500;

const lost = (server: Server): Harm => ({
  risk: 'A message that the client saves or repairs never reaches the store, or another device.',
  fix: `Have ${server.nameOf('saveMessage')} commit the row before it answers 2xx, and answer 5xx if it cannot.`,
});

const LATE_RISK =
  'A save that was acknowledged is lost if the server ends before it has written the row.';

const UPSERT = 'Make (thread, id) unique, and have a save replace the row that has its id.';

const DOUBLED: Harm = {
  risk: 'A save that is repeated after a lost answer leaves the message in the thread twice.',
  fix: UPSERT,
};

const REFUSED: Harm = {
  risk: 'A reply that was stored in part cannot be completed, and shows as unsaved.',
  fix: UPSERT,
};

const ROLES = { user: 'A prompt', assistant: 'A reply' } as const;

export const append: Check = {
  id: 'append',
  title: 'An acknowledged append is stored, and repeating it makes one row',
  obstacle(context) {
    const { server } = context;
    const isUsed = server.takesAppends('user') || server.takesAppends('assistant');
    return noStore(context) ?? (isUsed ? undefined : 'The backend leaves saving to the server.');
  },
  async run(context) {
    const { server, survey, learned } = context;
    const { thread } = survey;
    const rows = (['user', 'assistant'] as const)
      .filter((role) => server.takesAppends(role))
      .map((role) => new MarkedRow(thread, role));
    let lagMs = 0;
    for (const row of rows) {
      const result = await store(row, context);
      if (typeof result !== 'number') return result;
      lagMs = Math.max(lagMs, result);
    }

    const repeated = rows.filter(({ role }) => server.takesRepeats(role));
    let refusal: Trouble | undefined;
    for (const row of repeated) {
      const answer = await attempt(row.save());
      if (answer instanceof Trouble) refusal ??= answer;
    }
    const countsIn = (read: History): number[] => rows.map(({ mark }) => read.count(mark));
    const { history } = await thread.readUntil(
      (read) => countsIn(read).some((count) => count !== 1),
      WATCH_MS,
    );
    const counts = countsIn(history);
    const most = Math.max(...counts);
    if (counts.includes(0)) {
      return failed('A row was gone after its append was repeated.', lost(server));
    }
    if (server.takesAppends('assistant')) learned.appends = most > 1 ? 'each-time' : 'once';
    if (most > 1) return failed(`The same append, made twice, left ${most} rows.`, DOUBLED);
    if (refusal) return warning(`A repeat added no row, but failed: ${refusal.message}`, REFUSED);
    if (lagMs > 0) {
      const seen = `A row was not there at its acknowledgement, but was within ${seconds(lagMs)}.`;
      return warning(seen, { ...lost(server), risk: LATE_RISK });
    }
    const told = rows.map((row) => {
      const times = repeated.includes(row)
        ? 'twice'
        : 'once, as the backend does not say idempotentSaves';
      return `${ROLES[row.role]} was appended ${times}, and stored once.`;
    });
    return passed(told.join(' '));
  },
};

/** If the row is appended and read back, gives how many ms it lagged behind the first read. */
async function store(row: MarkedRow, { server, learned }: Context): Promise<Finding | number> {
  const answer = await attempt(row.save(await row.thread.read()));
  if (answer instanceof Trouble) {
    // A backend may save only what a turn has left out, and this row is of no turn.
    if (answer.isDeclined) {
      learned.declinedAppend = declined(answer);
      return notApplicable(learned.declinedAppend);
    }
    const isOwed = server.settings.savedBy === 'client' || server.settings.savedBy === 'both';
    if (answer.kind !== 'absent' || isOwed || server.facts)
      return failed(answer.message, lost(server));
    return notApplicable(answer.status === 403 ? answer.message : server.absenceOf('saveMessage'));
  }
  const { history, afterMs } = await row.awaitStored();
  if (row.findIn(history)) return afterMs;
  return failed(
    `An append was acknowledged, but ${seconds(afterMs)} later had no row.`,
    lost(server),
  );
}
