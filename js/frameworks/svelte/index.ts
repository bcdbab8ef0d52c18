export { Chat, type ChatInit } from './chat.js';
export { Threads } from './threads.js';
