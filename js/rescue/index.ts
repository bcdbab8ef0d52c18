// Reads the journal when the runtime cannot. So nothing here imports the core, but for its types.

import type { UIMessage } from '../generated/types.js';
import { readRecords } from './database.js';
import { gather, isUnsaved, toMessage } from './messages.js';

export interface RescueOptions {
  /** The same as the client's. */
  account?: string | number;
}

export interface UnsavedMessage {
  threadId: string;
  message: UIMessage;
}

/** What the device holds that no store is known to hold, thread by thread, oldest first. */
export async function readUnsaved(options: RescueOptions = {}): Promise<UnsavedMessage[]> {
  const threads = gather(await readRecords(accountOf(options)));
  return [...threads].flatMap(([threadId, copies]) =>
    [...copies.values()]
      .filter(isUnsaved)
      .sort((a, b) => a.position - b.position)
      .map((copy) => ({ threadId, message: toMessage(copy) })),
  );
}

/** A mistake here would otherwise read as "nothing is unsaved". */
function accountOf(options: RescueOptions): string {
  const isObject = typeof options === 'object' && options !== null;
  if (!isObject || Object.keys(options).some((name) => name !== 'account')) {
    throw new TypeError("readUnsaved: expected an object whose only option is 'account'.");
  }
  const { account = '' } = options;
  if (typeof account !== 'string' && !Number.isSafeInteger(account)) {
    throw new TypeError("readUnsaved: 'account' must be a string or a whole number.");
  }
  return String(account);
}
