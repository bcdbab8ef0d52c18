export { autoBotBackend } from './backend.js';
export { autoBotTurns } from './conversation.js';
export type { AutoBotBackendOptions } from './options.js';
