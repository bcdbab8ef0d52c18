export { MessageNotice, VersionPicker } from './notice.js';
export { ChatProvider, type ChatProviderProps, useChatClient } from './provider.js';
export { type UseChatHelpers, type UseChatOptions, useChat } from './use-chat.js';
export { useThreads } from './use-threads.js';
