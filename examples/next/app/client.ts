import { createChatClient, httpBackend } from 'replykeep';

// This module runs on the server too, where a client does nothing until it is used.
export const client = createChatClient({
  account: false, // in an app with logins, the user's id
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
});
