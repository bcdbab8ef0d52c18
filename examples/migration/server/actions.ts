'use server';

import { revalidateTag, unstable_cache } from 'next/cache';
import { cookies } from 'next/headers';
import { deleteFrom, findRow, rowsOf, toMessage } from './database';
import { currentUser } from './session';

/** Null for a chat that has not begun. After a write, the first call still gets the old rows. */
export async function loadChat(id: string) {
  const rows = await unstable_cache(async () => rowsOf(id), [id], { tags: [id], revalidate: 60 })();
  if (rows.at(0)?.owner !== (await currentUser())) return null;
  return { id, createdAt: new Date(rows[0].createdAt), messages: rows.map(toMessage) };
}

/** Deletes a message and all that follows it. */
export async function cutChat(messageId: string) {
  const row = findRow(messageId);
  if (row?.owner !== (await currentUser())) return;
  deleteFrom(row);
  revalidateTag(row.chatId, 'max');
}

/** Leaves the browser with a new guest. */
export async function signOut() {
  (await cookies()).set('user', crypto.randomUUID());
}
