import { showChat } from './view.js';

// The page is on 127.0.0.1, so this is another origin. Put your CDN's address here.
const cdn = `http://localhost:${location.port}/replykeep`;
const { createChatClient, httpBackend } = await import(`${cdn}/index.js`);
const notice = await import(`${cdn}/frameworks/notice/index.js`);

const client = createChatClient({
  account: false, // in an app with logins, the user's id
  backend: httpBackend({ api: '/api/chat', savedBy: 'both' }),
  wasm: `${cdn}/wasm/replykeep_bg.wasm`,
});

showChat(client.thread('example'), notice);
