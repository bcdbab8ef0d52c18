// Reads the journal when the runtime cannot. So nothing here imports the core, but for its types.

import type { UIMessage } from '../../generated/types.js';
import { readRecords } from './database.js';
import { gather, isOnlyHere, toMessage } from './messages.js';

export interface RescueOptions {
  /** The same as the client's. */
  account: string | number | false;
}

export interface UnsavedMessage {
  threadId: string;
  message: UIMessage;
}

/** What only this device is known to hold, thread by thread, oldest first. */
export async function readUnsaved(options: RescueOptions): Promise<UnsavedMessage[]> {
  const threads = gather(await readRecords(accountOf(options)));
  return [...threads].flatMap(([threadId, copies]) =>
    [...copies.values()]
      .filter(isOnlyHere)
      .sort((a, b) => a.position - b.position)
      .map((copy) => ({ threadId, message: toMessage(copy) })),
  );
}

/** A mistake here would otherwise read as "nothing is unsaved", or give another user's text. */
function accountOf(options: RescueOptions): string {
  const isObject = typeof options === 'object' && options !== null;
  if (!isObject || Object.keys(options).some((name) => name !== 'account')) {
    throw new TypeError("readUnsaved: expected an object whose only option is 'account'.");
  }
  const { account } = options;
  if (account === false) return '';
  const isId = typeof account === 'string' ? account.trim() !== '' : Number.isSafeInteger(account);
  if (isId) return String(account);
  throw new TypeError(
    "readUnsaved: 'account' must be what the client was given: the id of the logged-in user " +
      '(a string or a whole number), or false if the app has no logins.',
  );
}
