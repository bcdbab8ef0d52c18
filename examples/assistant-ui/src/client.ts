import { createChatClient, httpBackend } from 'replykeep';

export const client = createChatClient({
  account: false, // in an app with logins, the user's id
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
});
