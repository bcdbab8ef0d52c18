import type { BackendRequest } from '../../core/backend.js';
import { ChatError } from '../../core/errors.js';
import type { Call } from './rpc.js';
import { findRunning } from './turn-state.js';

/** `clientId` is that of the socket which started the turn, if it is known. */
export async function stopTurn(
  call: Call,
  request: BackendRequest<'stopTurn'>,
  clientId: string,
): Promise<void> {
  try {
    await call('channel_web_cancel', request, { client_id: clientId, request_id: request.turnKey });
  } catch (error) {
    const takesNoName =
      error instanceof ChatError && error.message.includes("unknown param 'request_id'");
    if (!takesNoName) throw error;
    await stopUnnamed(call, request, clientId);
  }
}

/** An early core stops whichever turn the client has running in the thread. */
async function stopUnnamed(call: Call, request: BackendRequest<'stopTurn'>, clientId: string) {
  const running = await findRunning(call, request);
  if (running && running.turnKey !== request.turnKey) return;
  const { cancelled } = await call('channel_web_cancel', request, { client_id: clientId });
  if (cancelled || !(await findRunning(call, request))) return;
  const problem = 'The turn runs on: this core lets only the page that started it stop it.';
  throw new ChatError('permanent', problem);
}
