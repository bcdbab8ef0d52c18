import { Server } from './server.js';
import { Thread } from './thread.js';
import { Trouble } from './trouble.js';

/** Shorter than a check's, so that Ctrl-C is answered soon by a server that hangs. */
const TIMEOUT_MS = 5000;

/** Ends and deletes what the run made. Gives the ids of the threads that the server may still have. */
export async function cleanUp(used: Server, threads: Thread[]): Promise<string[]> {
  used.close();
  const timeoutMs = Math.min(used.settings.timeoutMs, TIMEOUT_MS);
  const server = new Server({ ...used.settings, timeoutMs }, used.routes);
  const left = await Promise.all(
    threads
      .filter(({ isUsed }) => isUsed)
      .map(async ({ id, unfinished }) => {
        const thread = new Thread(server, id);
        // A turn that went on would cost money, and store its reply in the deleted thread.
        await Promise.allSettled([...unfinished].map((turn) => thread.stop(turn)));
        return (await remove(thread).catch(() => false)) ? [] : [id];
      }),
  );
  server.close();
  return left.flat();
}

/** Whether the thread is gone or empty. */
async function remove(thread: Thread): Promise<boolean> {
  const { server, id: threadId } = thread;
  const refusal = await server.call('deleteThread', { threadId }).catch((error: unknown) => error);
  const isRefused = refusal instanceof Trouble && refusal.status !== 410;
  if (isRefused && refusal.isUnanswered) return false;
  if (!server.routes.get('loadMessages')) return !isRefused;
  try {
    const { messages } = await thread.read();
    if (messages.length === 0) return true;
    await Promise.all(messages.map(({ id, serverId = id }) => thread.deleteRow(serverId)));
    return (await thread.read()).size === 0;
  } catch (error) {
    // Servers refuse the read of a deleted thread in many ways, but only 410 is sure.
    const status = error instanceof Trouble ? error.status : undefined;
    return status === 410 || (!isRefused && status === 403);
  }
}
