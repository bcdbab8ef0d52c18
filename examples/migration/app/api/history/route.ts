import type { NextRequest } from 'next/server';
import { refuse } from '../../../lib/errors';
import { rowsOf, toMessage } from '../../../server/database';

export function GET(request: NextRequest) {
  const chatId = request.nextUrl.searchParams.get('chatId');
  if (!chatId) return refuse('malformed');
  return Response.json({ ok: true, data: { chatId, rows: rowsOf(chatId).map(toMessage) } });
}
