import type { NextRequest } from 'next/server';
import { refuse } from '../../../lib/errors';
import { deleteFrom, ownerOf, rowsOf, toMessage } from '../../../server/database';
import { currentUser } from '../../../server/session';

export async function GET(request: NextRequest) {
  const chatId = request.nextUrl.searchParams.get('chatId');
  if (!chatId) return refuse('malformed');
  const user = await currentUser();
  if ((ownerOf(chatId) ?? user) !== user) return refuse('forbidden');
  return Response.json({ ok: true, data: { chatId, rows: rowsOf(chatId).map(toMessage) } });
}

export async function DELETE(request: NextRequest) {
  const [first] = rowsOf(request.nextUrl.searchParams.get('chatId') ?? '');
  if (first?.owner !== (await currentUser())) return refuse('forbidden');
  deleteFrom(first);
  return new Response(null, { status: 204 });
}
