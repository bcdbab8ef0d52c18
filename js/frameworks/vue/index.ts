export { Chat } from './chat.js';
export { MessageNotice, VersionPicker } from './notice.js';
export { ChatProvider, useChatClient } from './provider.js';
export { type UseChatHelpers, type UseChatOptions, useChat } from './use-chat.js';
export { useThreads } from './use-threads.js';
