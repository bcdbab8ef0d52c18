export { MessageNotice } from './notice.js';
export { type UseChatRuntimeOptions, useChatRuntime } from './use-chat-runtime.js';
export { useSaveState } from './use-save-state.js';
