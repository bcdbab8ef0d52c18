import { ROUTES } from '../server.js';
import { attempt, seconds, Trouble } from '../trouble.js';
import {
  type Check,
  type Context,
  type Finding,
  failed,
  type Harm,
  noRoute,
  noStore,
  notApplicable,
  passed,
  warning,
} from './check.js';
import { MarkedRow } from './marked-row.js';

const WATCH_MS = 500;

const LOST: Harm = {
  risk: 'A message that the client saves or repairs never reaches the store, or another device.',
  fix: `Have ${ROUTES.saveMessage} commit the row before it answers 2xx, and answer 5xx if it cannot.`,
};

const LATE: Harm = {
  risk: 'A save that was acknowledged is lost if the server ends before it has written the row.',
  fix: LOST.fix,
};

const UPSERT = 'Make (thread, id) unique, and have the PUT replace the row that has its id.';

const DOUBLED: Harm = {
  risk: 'A save that is repeated after a lost answer leaves the message in the thread twice.',
  fix: UPSERT,
};

const REFUSED: Harm = {
  risk: 'A reply that was stored in part cannot be completed, and shows as unsaved.',
  fix: UPSERT,
};

export const append: Check = {
  id: 'append',
  title: 'An acknowledged append is stored, and repeating it makes one row',
  obstacle: noStore,
  async run(context) {
    const { thread } = context.survey;
    const prompt = new MarkedRow(thread, 'user');
    const reply = new MarkedRow(thread, 'assistant');
    let lagMs = 0;
    for (const row of [prompt, reply]) {
      const result = await store(row, context);
      if (typeof result !== 'number') return result;
      lagMs = Math.max(lagMs, result);
    }

    const answers = [await attempt(prompt.save()), await attempt(reply.save())];
    const refusal = answers.find((answer) => answer instanceof Trouble);
    const { history } = await thread.readUntil(
      (read) => read.count(prompt.mark) !== 1 || read.count(reply.mark) !== 1,
      WATCH_MS,
    );
    const counts = [history.count(prompt.mark), history.count(reply.mark)];
    const most = Math.max(...counts);
    if (counts.includes(0)) return failed('A row was gone after its append was repeated.', LOST);
    context.learned.appends = most > 1 ? 'each-time' : 'once';
    if (most > 1) return failed(`The same append, made twice, left ${most} rows.`, DOUBLED);
    if (refusal) return warning(`A repeat added no row, but failed: ${refusal.message}`, REFUSED);
    if (lagMs > 0) {
      const seen = `A row was not there at its acknowledgement, but was within ${seconds(lagMs)}.`;
      return warning(seen, LATE);
    }
    return passed('A prompt and a reply were each appended twice, and each stored once.');
  },
};

/** If the row is appended and read back, gives how many ms it lagged behind the first read. */
async function store(row: MarkedRow, { server }: Context): Promise<Finding | number> {
  const answer = await attempt(row.save(await row.thread.read()));
  if (answer instanceof Trouble) {
    const isOwed = server.settings.savedBy === 'client' || server.settings.savedBy === 'both';
    if (answer.kind !== 'absent' || isOwed) return failed(answer.message, LOST);
    return notApplicable(answer.status === 403 ? answer.message : noRoute('saveMessage'));
  }
  const { history, afterMs } = await row.awaitStored();
  if (row.findIn(history)) return afterMs;
  return failed(`An append was acknowledged, but ${seconds(afterMs)} later had no row.`, LOST);
}
