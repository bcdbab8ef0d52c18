import { textOf } from '../../testing/text.js';
import { holds } from '../history.js';
import type { Server } from '../server.js';
import { PATIENCE_MS, type Survey } from '../survey.js';
import { seconds } from '../trouble.js';
import {
  type Check,
  CLIENT_SAVES,
  failed,
  type Harm,
  noStore,
  notApplicable,
  passed,
  warning,
} from './check.js';

/** The default of `absentSpanMs`, after which the runtime takes a row for missing. */
const USUAL_LAG_MS = 5000;

const LATE: Harm = {
  risk: 'A user who reloads just after a reply, or opens it on another device, finds it gone.',
  fix: "Await the write of the reply, and only then send the stream's last event.",
};

const LOST: Harm = {
  risk: 'A user watches a reply arrive, and finds it gone or cut short after a reload.',
  fix: "Store the whole reply before the stream's last event. If that fails, send an error instead.",
};

const unreadable = (server: Server): Harm => ({
  risk: 'No reply can be confirmed as stored, and a thread does not load on another device.',
  fix: `Have ${server.nameOf('loadMessages')} answer { messages }, each with id, role and parts, oldest first.`,
});

const backwards = (server: Server): Harm => ({
  risk: 'After a reload, or on another device, answers stand above their questions.',
  fix: `Have ${server.nameOf('loadMessages')} give the oldest row first. Order by a counter, since times can tie.`,
});

const NO_PROMPT: Harm = {
  risk: 'After a reload, a thread has answers without their questions.',
  fix: 'Store the prompt, under its own id, before calling the model.',
};

export const readBack: Check = {
  id: 'read-back',
  title: 'A finished reply can be read back, whole, the moment done arrives',
  obstacle(context) {
    const { savedBy } = context.server.settings;
    const isOwed = savedBy !== undefined && savedBy !== 'device';
    return isOwed || context.survey.readTrouble?.kind === 'bad' ? undefined : noStore(context);
  },
  async run({ server, survey }) {
    const { row, lagMs, missingMs, history, readTrouble } = survey;
    if (readTrouble) return failed(readTrouble.message, unreadable(server));
    if (server.lacks('loadMessages')) {
      return failed(
        `${server.nameOf('loadMessages')} answered 404 for a thread with a reply.`,
        unreadable(server),
      );
    }
    if (server.settings.savedBy === 'client') return notApplicable(CLIENT_SAVES);
    if (survey.leavesSavingToClient) {
      const seen = 'The turn left nothing in the store';
      if (server.lacks('saveMessage')) {
        return failed(`${seen}, and there is no route for the client to save by.`, LOST);
      }
      const doubt = 'If the server is meant to save, pass --saved-by server.';
      return notApplicable(`${seen}, so saving seems to be left to the client. ${doubt}`);
    }
    if (!row) return failed(`${seconds(PATIENCE_MS)} after done, ${shortfallOf(survey)}.`, LOST);
    if (history.messages.indexOf(row) < history.messages.findIndex(({ role }) => role === 'user')) {
      return failed('The history has the reply before its prompt.', backwards(server));
    }
    if (lagMs > 0) {
      const seen = `The whole reply was not there at done, but was within ${seconds(lagMs)}.`;
      return (missingMs > USUAL_LAG_MS ? failed : warning)(seen, LATE);
    }
    if (history.prompts.length === 0) {
      return warning('The reply was stored, but its prompt was not.', NO_PROMPT);
    }
    const note = survey.sharesIds ? '' : ' Its row does not have an id that the stream gave.';
    return passed(`The first read after done had all of the reply.${note}`);
  },
};

function shortfallOf({ history, reply }: Survey): string {
  const row = history.replies.at(-1);
  if (!row) return 'the store still had no reply';
  if (holds(row, reply.text)) return 'the stored reply was still marked as unfinished';
  const lengths = `${textOf(row).length} characters, where ${reply.text.length} were streamed`;
  return `the stored reply had other text: ${lengths}`;
}
