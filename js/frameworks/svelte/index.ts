export { Chat, type ChatInit } from './chat.js';
export { messageNotice, versionPicker } from './notice.js';
export { type ChatProvider, getChatClient, provideChatClient } from './provider.js';
export { Threads } from './threads.js';
