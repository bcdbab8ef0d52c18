import { createChatClient, httpBackend } from 'replykeep';

export const client = createChatClient({
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
});
