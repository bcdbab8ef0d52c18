import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from './server.js';
import { Thread } from './thread.js';
import { Trouble } from './trouble.js';

/** For a run that was cut short, so that a server which hangs does not hold up Ctrl-C for long. */
const HURRIED_TIMEOUT_MS = 5000;
/** How long a turn that has just ended is given to write what it has. */
const LAST_WRITE_MS = 1000;
/** More than the checker writes to any thread. */
const MOST_ROWS = 500;

/**
 * Ends and deletes what the run made, and gives the ids of the threads that the server may still
 * have. `busy` is the thread that was in use if the run was cut short.
 */
export async function cleanUp(used: Server, threads: Thread[], busy?: Thread): Promise<string[]> {
  used.close();
  const timeoutMs = Math.min(used.settings.timeoutMs, busy ? HURRIED_TIMEOUT_MS : Infinity);
  const server = used.reopened(timeoutMs);
  const left = await Promise.all(
    threads
      .filter(({ isUsed }) => isUsed)
      .map(async ({ id, unfinished }) => {
        const thread = new Thread(server, id);
        const stops = await Promise.allSettled([...unfinished].map((turn) => thread.stop(turn)));
        const isBusy = id === busy?.id;
        if (isBusy) await sleep(LAST_WRITE_MS);
        const fate = await remove(thread).catch(() => 'left');
        // A turn that could not be stopped may yet store its reply, unless the thread is closed.
        const mayRefill = isBusy && stops.some(({ status }) => status === 'rejected');
        return fate === 'left' || (fate === 'empty' && mayRefill) ? [id] : [];
      }),
  );
  server.close();
  return left.flat();
}

async function remove(thread: Thread): Promise<'closed' | 'empty' | 'left'> {
  const { server, id: threadId } = thread;
  const refusal = await server.call('deleteThread', { threadId }).catch((error: unknown) => error);
  const isRefused = refusal instanceof Trouble && refusal.status !== 410;
  if (isRefused && refusal.isUnanswered) return 'left';
  if (!server.routes.get('loadMessages')) return isRefused ? 'left' : 'empty';
  try {
    const tried = new Set<string>();
    // A read is one page, so deleting its rows may bring older ones into view.
    for (;;) {
      const { rows } = await thread.read();
      if (rows.length === 0) return 'empty';
      const ids = rows.map(({ id }) => String(id));
      if (ids.some((id) => id === '' || tried.has(id)) || tried.size > MOST_ROWS) return 'left';
      for (const id of ids) tried.add(id);
      await Promise.all(ids.map((id) => thread.deleteRow(id)));
    }
  } catch (error) {
    const status = error instanceof Trouble ? error.status : undefined;
    if (status === 410) return 'closed';
    // A deleted thread has no owner, so a check of ownership refuses the read.
    return !isRefused && status === 403 ? 'empty' : 'left';
  }
}
