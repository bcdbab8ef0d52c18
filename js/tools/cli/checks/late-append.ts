import type { Server } from '../server.js';
import { PATIENCE_MS } from '../survey.js';
import { attempt, seconds, Trouble } from '../trouble.js';
import { type Check, failed, type Harm, noAppends, notApplicable, passed } from './check.js';
import { MarkedRow } from './marked-row.js';

const WATCH_MS = 1000;

const stays = (server: Server): Harm => ({
  risk: 'A message that the user deleted is still there on their other devices.',
  fix: `Have ${server.nameOf('deleteMessage')} remove the row before it answers 2xx.`,
});

const RETURNS: Harm = {
  risk: 'A message that the user deleted returns when another tab or a slow request saves it.',
  fix: 'Keep the id of a deleted row as a tombstone, and answer 410 to a save of that id.',
};

export const lateAppend: Check = {
  id: 'late-append',
  title: 'A deleted row does not come back through a late append',
  obstacle(context) {
    const isRepeatable = context.server.takesRepeats('assistant');
    return (
      noAppends(context) ?? (isRepeatable ? undefined : 'The backend does not say idempotentSaves.')
    );
  },
  async run({ server, survey: { thread } }) {
    const row = new MarkedRow(thread, 'assistant');
    await row.save(await thread.read());
    const stored = await row.awaitStored();
    const id = row.findIn(stored.history)?.serverId;
    if (!id) return notApplicable('The row to delete was not stored, or has no id.');

    const deletion = await attempt(thread.deleteRow(id));
    if (deletion instanceof Trouble) {
      if (deletion.kind !== 'absent') return failed(deletion.message, stays(server));
      return notApplicable(
        deletion.status === 403 ? deletion.message : server.absenceOf('deleteMessage'),
      );
    }
    const deleted = await thread.readUntil((history) => !row.findIn(history), PATIENCE_MS);
    if (row.findIn(deleted.history)) {
      return failed(
        `A row was still there ${seconds(deleted.afterMs)} after its deletion.`,
        stays(server),
      );
    }

    const answer = await attempt(row.save());
    const watchMs = stored.afterMs + WATCH_MS;
    const { history } = await thread.readUntil((read) => row.findIn(read), watchMs);
    if (row.findIn(history)) return failed('A row was deleted, appended again, and back.', RETURNS);
    if (!(answer instanceof Trouble)) return passed('The late append was taken, and ignored.');
    const { status = 500, message } = answer;
    const mayPass = status >= 500 || status === 408;
    if (mayPass)
      return notApplicable(`The late append failed, and might work if retried: ${message}`);
    return passed(`The late append was refused with ${status}, and the row stayed deleted.`);
  },
};
