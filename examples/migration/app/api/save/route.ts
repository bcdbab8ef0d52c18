import { refuse } from '../../../lib/errors';
import { findRow, insert, ownerOf, update } from '../../../server/database';
import { currentUser, isStock } from '../../../server/session';

export async function PUT(request: Request) {
  if (isStock()) return new Response(null, { status: 405 });
  const { threadId, message } = await request.json();
  const [user, row] = [await currentUser(), findRow(message.id)];
  const isTheirs = ownerOf(threadId) === user && (!row || row.chatId === threadId);
  if (!isTheirs || !['user', 'assistant'].includes(message.role)) return refuse('forbidden');
  if (row) update(row, message);
  else insert(threadId, user, message);
  return new Response(null, { status: 204 });
}
