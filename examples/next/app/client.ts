import { createChatClient, httpBackend } from 'replykeep';

// This module runs on the server too, where a client does nothing until it is used.
export const client = createChatClient({
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
});
