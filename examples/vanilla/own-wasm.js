import { createChatClient, httpBackend } from 'replykeep';
import * as notice from 'replykeep/notice';
import { showChat } from './view.js';

const client = createChatClient({
  account: false, // in an app with logins, the user's id
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
  wasm: '/dist/replykeep.wasm', // put there by copy-wasm.js
});

showChat(client.thread('example'), notice);
