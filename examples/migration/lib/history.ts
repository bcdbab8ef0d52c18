import { fetchOrThrow } from './errors';
import type { ChatMessage } from './types';

export async function fetchHistory(chatId: string): Promise<ChatMessage[]> {
  const response = await fetchOrThrow(`/api/history?${new URLSearchParams({ chatId })}`);
  return (await response.json()).data.rows;
}

export const deleteChat = (chatId: string) =>
  fetchOrThrow(`/api/history?${new URLSearchParams({ chatId })}`, { method: 'DELETE' });
