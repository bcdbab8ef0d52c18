import { createChatClient, httpBackend } from 'replykeep';
import * as notice from 'replykeep/notice';
import { showChat } from './view.js';

const client = createChatClient({
  account: false,
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
});

showChat(client.thread('example'), notice);
