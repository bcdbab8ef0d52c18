export { httpBackend } from './backends/http/backend.js';
export type { HttpBackendOptions } from './backends/http/options.js';
export type { Backend, BackendFacts, BackendRequest, PushSink, Reply } from './core/backend.js';
export type { ChatCallbacks } from './core/callbacks.js';
export { createChatClient } from './core/client.js';
export type { ChatClient, ChatClientOptions } from './core/client-api.js';
export { ChatError } from './core/errors.js';
export type { ChatEvent, ChatEventMap } from './core/events.js';
export type { LogoutReport } from './core/logout.js';
export type { MessagePart } from './core/parts.js';
export type { Message, Snapshot } from './core/snapshot.js';
export type { BackfillReport, ChatThread, ThreadOptions } from './core/thread-api.js';
export type { ThreadList, ThreadSummary } from './core/thread-list.js';
export {
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
} from './core/tools.js';
export type { Register, TypedMessage } from './core/typed-message.js';
export type {
  Operation,
  ReplyEvent,
  SaveAction,
  SaveCode,
  SavedBy,
  ThreadExport,
  UIMessage,
  UnsavedMessage,
} from './generated/types.js';
