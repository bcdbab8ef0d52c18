export type { Backend, BackendFacts, BackendRequest, PushSink, Reply } from './backend.js';
export type { ChatCallbacks } from './callbacks.js';
export { createChatClient } from './client.js';
export type { ChatClient, ChatClientOptions } from './client-api.js';
export { ChatError } from './errors.js';
export type { ChatEvent, ChatEventMap } from './events.js';
export type {
  ReplyEvent,
  SavedBy,
  ThreadExport,
  UIMessage,
  UnsavedMessage,
} from './generated/types.js';
export { httpBackend } from './http/backend.js';
export type { HttpBackendOptions } from './http/options.js';
export type { LogoutReport } from './logout.js';
export type { MessagePart } from './parts.js';
export type { Message, Snapshot } from './snapshot.js';
export type { BackfillReport, ChatThread, ThreadOptions } from './thread-api.js';
export type { ThreadList, ThreadSummary } from './thread-list.js';
export {
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
} from './tools.js';
export type { TypedMessage } from './typed-message.js';
