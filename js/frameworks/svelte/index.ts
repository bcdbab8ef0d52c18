export { messageNotice, versionPicker } from '../notice/dom.js';
export { Chat, type ChatInit } from './chat.js';
export { type ChatProvider, getChatClient, provideChatClient } from './provider.js';
export { Threads } from './threads.js';
